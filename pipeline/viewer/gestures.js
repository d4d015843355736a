// Turns the mouse and the fingers into moves of the camera, and into picks.

const TAP = 6;  // pixels. A pointer that travels farther has dragged.

function followGestures(cloud, onPick) {
  const canvas = cloud.canvas, pointers = new Map();
  let travelled = 0;

  canvas.onpointerdown = event => {
    canvas.setPointerCapture(event.pointerId);
    pointers.set(event.pointerId, event);
    travelled = pointers.size > 1 || event.button ? Infinity : 0;
  };
  canvas.onpointermove = event => {
    const before = pointers.get(event.pointerId);
    if (!before) return;
    const right = event.clientX - before.clientX, down = event.clientY - before.clientY;
    const other = [...pointers.values()].find(own => own != before);
    const gap = own => Math.max(Math.hypot(own.clientX - other.clientX, own.clientY - other.clientY), 1);
    if (other) {
      cloud.zoom(gap(event) / gap(before));
      cloud.move(right / 2, down / 2);
    } else if (event.shiftKey || event.buttons > 1) {
      cloud.move(right, down);
    } else {
      cloud.orbit(right, down);
    }
    pointers.set(event.pointerId, event);
    travelled += Math.hypot(right, down);
    cloud.redraw();
  };
  canvas.onpointerup = event => {
    if (pointers.delete(event.pointerId) && travelled < TAP) {
      onPick(cloud.pick(event.offsetX, event.offsetY, event.pointerType == "touch" ? 14 : 5));
    }
  };
  canvas.onpointercancel = event => pointers.delete(event.pointerId);
  canvas.oncontextmenu = event => event.preventDefault();
  canvas.addEventListener("wheel", event => {
    event.preventDefault();
    cloud.zoom(Math.exp(-event.deltaY / (event.ctrlKey ? 100 : 600)));  // A touchpad's pinch comes with ctrlKey.
    cloud.redraw();
  }, {passive: false});
}
