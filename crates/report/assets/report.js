// Names come from the user's files, so they reach the page only as text nodes, never as markup.

const byId = (id) => document.getElementById(id);
const data = JSON.parse(byId("data").textContent);
const TOP_LEVEL = data.ramp.length - 1;

function element(tag, properties, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

const note = (text) => element("p", { className: "note" }, text);
const percent = (share) => `${Math.round(100 * share)}%`;
const rounded = (value, digits = 2) => String(Number(value.toPrecision(digits)));

function decode(base64, Type) {
  const text = atob(base64);
  const bytes = new Uint8Array(text.length);
  for (let at = 0; at < text.length; at++) bytes[at] = text.charCodeAt(at);
  return new Type(bytes.buffer);
}

/** `#rrggbb` as 0xBBGGRR, with only `strength` of its difference from a pale grey. */
function packColour(hex, strength = 1) {
  const channel = (at) => Math.round(238 + strength * (parseInt(hex.slice(at, at + 2), 16) - 238));
  return channel(1) | (channel(3) << 8) | (channel(5) << 16);
}

const spotDomains = decode(data.spotDomains, Uint16Array);
const levelsOf = (layer) => (layer.decoded ??= decode(layer.levels, Uint8Array));
const domainTitle = (name) => (/^\d+$/.test(name) ? `Domain ${name}` : name);

/** What the maps show: the domains (`layer` is null) or an amount, and the chosen domain or -1. */
const state = { layer: null, domain: -1 };
const style = { opacity: 1 };
const layers = [null, ...data.layers];

function showLayer(layer) {
  if (!layers.includes(layer)) layers.push(layer);
  state.layer = layer;
  const options = layers.map((each) => new Option(each?.name ?? "Domain", "", false, each === layer));
  byId("colour-by").replaceChildren(...options);
  byId("scale").hidden = !layer;
  byId("meaning").textContent = layer?.meaning ?? "Each dot is a spot, in the colour of its domain.";
  if (layer) {
    byId("scale-low").textContent = rounded(layer.low);
    byId("scale-high").textContent = rounded(layer.high);
  }
  const faded = (index) => !layer && state.domain >= 0 && index !== state.domain;
  const colours = [...(layer ? data.ramp : data.domains.map(({ colour }) => colour)), data.missing];
  style.colours = Uint32Array.from(colours, (hex, index) => packColour(hex, faded(index) ? 0.14 : 1));
  style.keys = layer ? levelsOf(layer) : spotDomains;
  maps.forEach((map) => map.repaint());
}

/** Chooses a domain; choosing it again, or none, shows all of them. */
function chooseDomain(index) {
  state.domain = index === state.domain || !data.domains[index] ? -1 : index;
  domainButtons.forEach((button, each) => button.setAttribute("aria-pressed", each === state.domain));
  byId("markers").replaceChildren(...markerPanel(data.domains[state.domain]));
  showLayer(null);
}

function markerPanel(domain) {
  if (!domain) {
    const extra = data.domains[0]?.markers ? " and see its marker genes" : "";
    return [note(`Click a domain, here or on the map, to pick it out${extra}.`)];
  }
  if (!domain.markers) return [];
  const heading = element("h3", {}, `${domainTitle(domain.name)}: marker genes`);
  const others = data.reference === null ? "the rest of the tissue" : domainTitle(data.reference);
  if (!domain.markers.length) return [heading, note(`No gene is higher here than in ${others}.`)];
  const row = (tag, cells) => element("tr", {}, ...cells.map((cell) => element(tag, {}, cell)));
  const table = element(
    "table",
    {},
    row("th", ["Gene", "Fold", "Here", "Elsewhere", "Adjusted p"]),
    ...domain.markers.map((marker) => row("td", markerCells(marker))),
  );
  const key =
    `Genes that are higher here than in ${others}, clearest first. Fold is how many times higher; ` +
    "Here and Elsewhere are the shares of spots with the gene. Click a blue gene to map it. " +
    "The domains came from these same data, so the p-values rank genes but overstate the evidence.";
  return [heading, table, note(key)];
}

function markerCells({ gene, name, logFold, inside, outside, adjustedP }) {
  const layer = data.genes[gene];
  if (layer) Object.assign(layer, { name, meaning: `Log-normalised expression of ${name}.` });
  const tiny = adjustedP < 1e-300 ? "< 1e-300" : adjustedP.toExponential(0);
  return [
    layer ? element("button", { onclick: () => showLayer(layer) }, name) : name,
    logFold > Math.log2(1000) ? "> 1000×" : `${(2 ** logFold).toFixed(1)}×`,
    percent(inside),
    percent(outside),
    adjustedP < 0.001 ? tiny : rounded(adjustedP),
  ];
}

function describeAmount(layer, spot) {
  const level = levelsOf(layer)[spot];
  if (level > TOP_LEVEL) return `${layer.name}: none`;
  const value = rounded(layer.low + ((layer.high - layer.low) * level) / TOP_LEVEL);
  return `${layer.name}: ${value}${layer.clipped && level === TOP_LEVEL ? " or more" : ""}`;
}

function showTooltip(spot, { clientX, clientY }) {
  const tooltip = byId("tooltip");
  tooltip.hidden = spot < 0;
  if (tooltip.hidden) return;
  const domain = data.domains[spotDomains[spot]];
  const amounts = [...new Set([...data.layers, state.layer])].filter(Boolean);
  const lines = [
    domain ? domainTitle(domain.name) : "No domain",
    ...amounts.map((layer) => describeAmount(layer, spot)),
    ...(data.spotNames ? [`Spot ${data.spotNames[spot]}`] : []),
  ];
  tooltip.replaceChildren(...lines.map((line) => element("div", {}, line)));
  tooltip.style.left = `${Math.min(clientX + 14, innerWidth - tooltip.offsetWidth - 20)}px`;
  tooltip.style.top = `${Math.min(clientY + 14, innerHeight - tooltip.offsetHeight - 4)}px`;
}

function addMap(packed) {
  const title = packed.layout ? "Spots arranged by likeness" : packed.name;
  const canvas = element("canvas", { role: "img", ariaLabel: `Map: ${title}` });
  const map = new SpotMap(canvas, { ...packed, points: decode(packed.points, Uint16Array) }, style, {
    onHover: showTooltip,
    onPick: (spot) => chooseDomain(spotDomains[spot] ?? -1),
  });
  const zoom = (label, title, factor) =>
    element("button", { title, onclick: () => map.zoomBy(factor) }, label);
  const buttons = [zoom("+", "Zoom in", 2), zoom("−", "Zoom out", 0.5), zoom("Fit", "Show all", 0)];
  const heading = data.maps.length > 1 ? [element("h3", { title }, title)] : [];
  const controls = element("div", { className: "zoom" }, ...buttons);
  byId("maps").append(element("div", { className: "map" }, ...heading, canvas, controls));
  return map;
}

function addDomain({ name, colour, size, markers }, index) {
  const span = (className, text) => element("span", { className }, text);
  const swatch = span("swatch", "");
  swatch.style.background = colour;
  const button = element(
    "button",
    { onclick: () => chooseDomain(index), hidden: size === 0 },
    swatch,
    span("name", name),
    span("note", (markers ?? []).slice(0, 3).map((marker) => marker.name).join(", ")),
    span("note", `${size.toLocaleString("en")} ${size === 1 ? "spot" : "spots"}`),
  );
  return byId("domains").appendChild(button);
}

const maps = data.maps.map(addMap);
const domainButtons = data.domains.map(addDomain);
const tallest = Math.min(...data.maps.map(({ size }) => size[0] / size[1]));
byId("maps").style.setProperty("--aspect", Math.min(3, Math.max(0.7, tallest)));
byId("maps").style.setProperty("--columns", Math.min(3, Math.ceil(Math.sqrt(maps.length))));
byId("scale-bar").style.background = `linear-gradient(to right, ${data.ramp})`;
byId("colour-by").onchange = ({ target }) => showLayer(layers[target.selectedIndex]);
byId("opacity-control").hidden = !data.maps.some(({ image }) => image);
byId("opacity").oninput = ({ target }) => {
  style.opacity = target.valueAsNumber;
  maps.forEach((map) => map.compose());
};
chooseDomain(-1);
