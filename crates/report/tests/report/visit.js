// Uses the report as a reader does, and logs what it saw.

const seen = { errors: [] };
addEventListener("error", (event) => seen.errors.push(event.message));

const canvas = document.querySelector("canvas");
const text = (selector) => document.querySelector(selector).textContent;
const frame = () => new Promise(requestAnimationFrame);
const settle = () => frame().then(() => new Promise((done) => setTimeout(done, 200))).then(frame);

/** The place at shares `x` and `y` of the canvas, for a mouse event. */
function at(x, y) {
  const box = canvas.getBoundingClientRect();
  return { clientX: box.left + x * box.width, clientY: box.top + y * box.height, cancelable: true };
}

const pointer = (type, x, y) => canvas.dispatchEvent(new PointerEvent(type, at(x, y)));

/** The commonest colour near a place, as `#rrggbb`. */
function colourAt(x, y) {
  const { data } = canvas.getContext("2d").getImageData(x * canvas.width, y * canvas.height, 40, 40);
  const counts = new Map();
  for (const pixel of new Uint32Array(data.buffer)) counts.set(pixel, (counts.get(pixel) ?? 0) + 1);
  const [pixel] = [...counts].reduce((best, each) => (each[1] > best[1] ? each : best));
  return `#${[0, 8, 16].map((bit) => ((pixel >> bit) & 255).toString(16).padStart(2, 0)).join("")}`;
}

async function visit() {
  await settle();
  seen.heading = text("h1");
  seen.maps = document.querySelectorAll("canvas").length;
  seen.colours = [colourAt(0.5, 0.25), colourAt(0.5, 0.75)];

  pointer("pointermove", 0.51, 0.75);
  seen.tooltip = text("#tooltip");

  canvas.dispatchEvent(new WheelEvent("wheel", { ...at(0.5, 0.1), deltaY: -450 }));
  await settle();
  seen.zoomed = colourAt(0.5, 0.75);
  pointer("pointerdown", 0.5, 0.95);
  pointer("pointermove", 0.5, 0.05);
  pointer("pointerup", 0.5, 0.05);
  await settle();
  seen.moved = colourAt(0.5, 0.75);
  document.querySelector("[title='Show all']").click();
  await settle();

  pointer("pointerdown", 0.51, 0.75);
  pointer("pointerup", 0.51, 0.75);
  seen.picked = [colourAt(0.5, 0.25), colourAt(0.5, 0.75)];
  seen.marker = text("#markers td");
  document.querySelector("#markers button").click();
  seen.layer = text("#colour-by :checked");
  seen.withoutGene = colourAt(0.5, 0.25);
  seen.injected = document.querySelectorAll("img, #bad").length;
}

visit()
  .catch((error) => seen.errors.push(String(error)))
  .finally(() => console.log(`SEEN ${btoa(JSON.stringify(seen))} `));
