// Draws the points with WebGL, and says which object is at a pixel.

const FOCAL = 2.6;  // the camera's distance over half of the height that it sees there
const [NO_OBJECT, FADED, SHOWN, CHOSEN] = [0, 1, 2, 3];  // what the palette says of an object
const [SCENE, ON_TOP, PICKING] = [0, 1, 2];  // the passes

const VERTICES = `#version 300 es
  in vec3 position; in vec4 colour; in vec2 owners;  // The colour's fourth part is the light. A mask, then a true object.
  uniform sampler2D palette; uniform mat3 axes; uniform vec3 target; uniform vec2 focal;
  uniform float away, depth, dotSize, cut, pass, ownColours, isolated;
  out vec4 shown;
  vec4 entry(float number) { return texelFetch(palette, ivec2(int(number) % 256, int(number) / 256), 0); }
  void main() {
    float number = entry(owners.y).a > 0. ? owners.y : owners.x;
    vec4 paint = entry(number);
    int state = int(round(paint.a * 255.));
    vec3 seen = axes * (position - target) + vec3(0., 0., away);
    vec3 grey = vec3(.72 + .2 * dot(colour.rgb, vec3(.333)));
    vec3 rgb = state == ${FADED} ? grey : ownColours > 0. ? colour.rgb : state == ${NO_OBJECT} ? grey : paint.rgb;
    shown = pass == ${PICKING}. ? vec4(mod(number, 256.), floor(number / 256.), 0., 255.) / 255. : vec4(rgb * colour.a, 1.);
    bool hidden = seen.z < .05 || (state != ${CHOSEN} && (pass == ${ON_TOP}. || position.z > cut))
      || (isolated > 0. && state < ${SHOWN});
    gl_Position = hidden ? vec4(2., 2., 2., 1.) : vec4(seen.xy * focal / seen.z, 2. * seen.z / depth - 1., 1.);
    gl_PointSize = clamp(dotSize / seen.z, 1.5, 48.);
  }`;
const FRAGMENTS = `#version 300 es
  in mediump vec4 shown; out mediump vec4 pixel;
  void main() { if (length(gl_PointCoord - .5) > .5) discard; pixel = shown; }`;

class Cloud {
  constructor(canvas, gl, {arrays, radius, box}) {
    Object.assign(this, {canvas, gl, radius, box, palette: new Uint8Array(4 * 2 ** 16), program: gl.createProgram()});
    for (const [kind, source] of [[gl.VERTEX_SHADER, VERTICES], [gl.FRAGMENT_SHADER, FRAGMENTS]]) {
      const shader = gl.createShader(kind);
      gl.shaderSource(shader, source);
      gl.compileShader(shader);
      gl.attachShader(this.program, shader);
    }
    gl.linkProgram(this.program);
    gl.useProgram(this.program);
    gl.enable(gl.DEPTH_TEST);
    const layout = {position: [3, gl.FLOAT, false], colour: [4, gl.UNSIGNED_BYTE, true], owners: [2, gl.UNSIGNED_SHORT, false]};
    for (const name in layout) {
      const place = gl.getAttribLocation(this.program, name), text = atob(arrays[name]), bytes = new Uint8Array(text.length);
      for (let index = 0; index < text.length; index++) bytes[index] = text.charCodeAt(index);
      gl.bindBuffer(gl.ARRAY_BUFFER, gl.createBuffer());
      gl.bufferData(gl.ARRAY_BUFFER, bytes, gl.STATIC_DRAW);
      gl.enableVertexAttribArray(place);
      gl.vertexAttribPointer(place, ...layout[name], 0, 0);
      if (name == "colour") this.count = bytes.length / 4;
    }
    gl.bindTexture(gl.TEXTURE_2D, gl.createTexture());
    gl.texParameteri(gl.TEXTURE_2D, gl.TEXTURE_MIN_FILTER, gl.NEAREST);
    this.resetView();
    new ResizeObserver(() => this.redraw()).observe(canvas);
  }

  resetView() {
    Object.assign(this, {turn: 0.5, tilt: 0.65});
    this.frame(this.box);
  }

  // Looks at a box: its lowest corner, then its highest.
  frame(box) {
    const sides = [0, 1, 2].map(axis => box[3 + axis] - box[axis]);
    const narrowest = Math.min(1, this.canvas.clientWidth / this.canvas.clientHeight);
    this.target = sides.map((side, axis) => box[axis] + side / 2);
    this.away = FOCAL * Math.max(Math.hypot(...sides), 0.5) / 2 / narrowest;
  }

  // The directions of right, up and ahead.
  get axes() {
    const [cos, sin, down, level] = [Math.cos(this.turn), Math.sin(this.turn), Math.cos(this.tilt), Math.sin(this.tilt)];
    return [[cos, sin, 0], [-sin * down, cos * down, level], [-sin * level, cos * level, -down]];
  }

  // These three take pixels, or a factor.
  orbit(right, down) {
    this.turn -= right / 200;
    this.tilt = Math.min(Math.max(this.tilt - down / 200, 0), Math.PI);
  }

  move(right, down) {
    const step = 2 * this.away / FOCAL / this.canvas.clientHeight, [across, up] = this.axes;
    this.target = this.target.map((value, axis) => value + step * (down * up[axis] - right * across[axis]));
  }

  zoom(factor) {
    this.away = Math.min(Math.max(this.away / factor, 0.2), 5000);
  }

  // `entries` give each object's colour and state, from number 1.
  paint(entries, options) {
    const gl = this.gl;
    entries.forEach((entry, index) => this.palette.set(entry, 4 * (index + 1)));
    gl.texImage2D(gl.TEXTURE_2D, 0, gl.RGBA, 256, 256, 0, gl.RGBA, gl.UNSIGNED_BYTE, this.palette);
    Object.assign(this, {options, hasChosen: entries.some(entry => entry[3] == CHOSEN)});
    this.redraw();
  }

  redraw() {
    this.waiting ||= requestAnimationFrame(() => {
      this.waiting = 0;
      this.draw(SCENE);
      if (this.hasChosen) this.draw(ON_TOP);  // No wall hides it.
    });
  }

  draw(pass) {
    const {canvas, gl} = this, place = name => gl.getUniformLocation(this.program, name);
    const [width, height] = [canvas.clientWidth, canvas.clientHeight].map(side => Math.round(side * devicePixelRatio));
    if (canvas.width != width || canvas.height != height) Object.assign(canvas, {width, height});
    const depth = this.away + Math.hypot(...this.target) + 2 * Math.hypot(...this.box);
    const values = {...this.options, pass, depth, away: this.away, dotSize: this.radius * FOCAL * height};
    for (const name in values) gl.uniform1f(place(name), values[name]);
    gl.uniformMatrix3fv(place("axes"), true, this.axes.flat());
    gl.uniform3fv(place("target"), this.target);
    gl.uniform2f(place("focal"), FOCAL * height / width, FOCAL);
    gl.viewport(0, 0, width, height);
    gl.clear(gl.DEPTH_BUFFER_BIT | (pass == ON_TOP ? 0 : gl.COLOR_BUFFER_BIT));
    gl.drawArrays(gl.POINTS, 0, this.count);
  }

  // The number of the object whose points are nearest to a place on the canvas, within `reach` pixels; or 0.
  pick(x, y, reach) {
    const gl = this.gl, half = Math.round(reach * devicePixelRatio), side = 2 * half + 1;
    const pixels = new Uint8Array(4 * side * side);
    this.draw(PICKING);
    const corner = [x * devicePixelRatio, this.canvas.height - y * devicePixelRatio].map(value => Math.round(value) - half);
    gl.readPixels(...corner, side, side, gl.RGBA, gl.UNSIGNED_BYTE, pixels);
    this.redraw();
    let found = 0, least = Infinity;
    for (let index = 0; index < side * side; index++) {
      const number = pixels[4 * index] + 256 * pixels[4 * index + 1];
      const distance = Math.hypot(index % side - half, Math.floor(index / side) - half);
      if (number && distance < least) [found, least] = [number, distance];
    }
    return found;
  }
}
