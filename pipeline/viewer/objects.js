// The list of objects, and the controls that decide what is shown.

const ROOM_HEIGHT = 2.15, TALLEST_ROOM = 4.5;  // metres. One room starts without its ceiling.
const $ = selector => document.querySelector(selector);
const objects = [...data.masks, ...data.truths];  // in the order of their numbers in the cloud
for (const object of objects) object.volume = object.size[0] * object.size[1] * object.size[2];
const state = {chosen: null, isolated: false, key: "number", direction: 1};

const canvas = $("canvas"), gl = canvas.getContext("webgl2", {antialias: false});
const cloud = gl && new Cloud(canvas, gl, data);

function objectsOf(mode) {
  if (mode == "errors") return [...data.truths, ...data.masks.filter(mask => mask.outcome)];
  return mode == "truth" ? data.truths : data.masks;
}

function colourOf(object, mode) {
  if (mode == "errors") return data.outcomeColours[object.outcome] ?? [205, 205, 205];
  return mode == "classes" ? object.classColour : object.colour;
}

function matches(object) {
  const wanted = $("#find").value.trim().toLowerCase();
  const words = [object.name, object.outcome, object.remark].join("\n").toLowerCase();
  return (object.confidence ?? 1) >= $("#least").value && (wanted == String(object.number) || words.includes(wanted));
}

const sizeOf = object => object.size.map(side => side.toFixed(1)).join(" × ");
const gradeOf = (object, byOutcome) => byOutcome ? object.remark : object.confidence.toFixed(2);

function rowOf(object, mode, byOutcome) {
  const row = Object.assign(document.createElement("tr"), {tabIndex: 0, onclick: () => choose(object)});
  row.onkeydown = event => event.key == "Enter" && choose(object);
  row.classList.toggle("chosen", object == state.chosen);
  for (const text of [object.number, object.name, gradeOf(object, byOutcome), sizeOf(object), object.points.toLocaleString("en")]) {
    row.insertCell().textContent = text;
  }
  const swatch = document.createElement("i");
  swatch.style.background = `rgb(${colourOf(object, mode)})`;
  row.cells[0].prepend(swatch);
  return row;
}

function show() {
  const mode = $("#mode").value, byOutcome = mode == "truth" || mode == "errors";
  const all = objectsOf(mode), listed = all.filter(matches);
  if (!listed.includes(state.chosen)) state.chosen = null;
  const {chosen, isolated, key, direction} = state;

  const value = object => key == "grade" ? gradeOf(object, byOutcome) : object[key];
  listed.sort((one, other) => direction * ((value(one) > value(other)) - (value(one) < value(other))));
  $("tbody").replaceChildren(...listed.map(object => rowOf(object, mode, byOutcome)));
  $("[data-key=grade] button").textContent = byOutcome ? "Outcome" : "Conf.";
  for (const heading of document.querySelectorAll("th")) {
    heading.ariaSort = heading.dataset.key != key ? "none" : direction > 0 ? "ascending" : "descending";
  }
  const outcomes = Object.keys(data.outcomeColours).map(name => [listed.filter(own => own.outcome == name).length, name]);
  const counts = byOutcome ? ": " + outcomes.filter(([count]) => count).map(pair => pair.join(" ")).join(", ") : "";
  $("#count").textContent = `${listed.length} of ${all.length} objects${listed.length ? counts : ""}`;
  $("#leastShown").value = Number($("#least").value).toFixed(2);
  $("#isolate").ariaPressed = isolated;
  $("#chosen").textContent = !cloud ? "This browser has WebGL turned off." : !chosen ? "" :
    `${chosen.number} ${chosen.name}, ${byOutcome ? "" : "confidence "}${gradeOf(chosen, byOutcome)}, ${sizeOf(chosen)} m`;

  const inMode = new Set(all), wanted = new Set(chosen ? [chosen] : listed);
  const stateOf = object => object == chosen ? CHOSEN : wanted.has(object) ? SHOWN : inMode.has(object) ? FADED : NO_OBJECT;
  const options = {cut: $("#cut").value == $("#cut").max ? 1e9 : $("#cut").value, ownColours: mode == "scan", isolated};
  cloud?.paint(objects.map(object => [...colourOf(object, mode), stateOf(object)]), options);
}

function choose(object) {
  state.chosen = object == state.chosen ? null : object;
  if (state.isolated) frameChosen();
  show();
  $("tr.chosen")?.scrollIntoView({block: "nearest"});
}

function frameChosen() {
  cloud?.frame(state.isolated && state.chosen ? state.chosen.box : data.box);
}

function reset() {
  const [floor, top] = [data.box[2], data.box[5]].map(height => Math.round(height * 100) / 100);
  Object.assign($("#cut"), {min: floor, max: top}).value = top - floor < TALLEST_ROOM ? floor + ROOM_HEIGHT : top;
  Object.assign(state, {chosen: null, isolated: false});
  $("#find").value = "";
  $("#least").value = 0;
  cloud?.resetView();
  show();
}

document.oninput = show;
document.onkeydown = event => event.key == "Escape" && choose(null);
$("#reset").onclick = reset;
$("#isolate").onclick = () => {
  state.isolated = !state.isolated;
  frameChosen();
  show();
};
for (const heading of document.querySelectorAll("th")) {
  heading.onclick = () => {
    Object.assign(state, {key: heading.dataset.key, direction: state.key == heading.dataset.key ? -state.direction : 1});
    show();
  };
}
if (cloud) followGestures(cloud, number => choose(objects[number - 1] ?? null));
reset();
