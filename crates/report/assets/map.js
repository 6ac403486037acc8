"use strict";

/** Coordinates run from 0 to this along a map's longer side. Anything above is a spot without a place. */
const FRAME = 65534;
/** The largest radius of a dot, in canvas pixels. */
const LARGEST_DOT = 40;
/** A map that takes longer than this to paint, in milliseconds, is repainted only when it rests. */
const FRAME_TIME = 12;

/** The pixels of an anti-aliased disc: their offsets in rows of `stride`, and their alpha bits. */
function discStamp(radius, stride) {
  // A disc this small would be mostly edge, and wash the colours out.
  if (radius < 1.3) {
    return { offsets: Int32Array.of(0, 1, stride, stride + 1), alphas: new Uint32Array(4).fill(255 << 24) };
  }
  const reach = Math.ceil(radius);
  const offsets = [];
  const alphas = [];
  for (let y = -reach; y <= reach; y++) {
    for (let x = -reach; x <= reach; x++) {
      const cover = Math.min(1, radius + 0.5 - Math.hypot(x, y));
      if (cover > 0.1) {
        offsets.push(y * stride + x);
        alphas.push(Math.round(255 * cover) << 24);
      }
    }
  }
  return { offsets: Int32Array.from(offsets), alphas: Uint32Array.from(alphas) };
}

/**
 * A canvas of spots that can be moved and zoomed.
 *
 * Dots are written straight into pixels, which handles a million of them without a graphics card.
 * `style` is shared by all maps: spot `s` has the colour `colours[keys[s]]`, as 0xBBGGRR.
 */
class SpotMap {
  constructor(canvas, { points, first, size, radius, image }, style, { onHover, onPick }) {
    Object.assign(this, { canvas, points, first, style, onHover, onPick });
    this.size = size.map((side) => side * FRAME);
    this.radius = radius * FRAME;
    this.layer = document.createElement("canvas");
    this.reset();
    if (image) {
      this.image = Object.assign(new Image(), { src: image.address, onload: () => this.compose() });
      this.imageArea = image.area.map((length) => length * FRAME);
    }
    this.listen();
    new ResizeObserver(() => this.repaint()).observe(canvas);
    new IntersectionObserver((changes) => {
      this.visible = changes.at(-1).isIntersecting;
      if (this.stale) this.repaint();
    }).observe(canvas);
  }

  reset() {
    this.zoom = 1;
    this.centre = this.size.map((side) => side / 2);
  }

  /** A coordinate times `scale`, plus `x` or `y`, is a pixel of the canvas. */
  view() {
    const { width, height } = this.canvas;
    const scale = this.zoom * Math.min(width / this.size[0], height / this.size[1]);
    return { scale, x: width / 2 - this.centre[0] * scale, y: height / 2 - this.centre[1] * scale };
  }

  /** The coordinates under a pointer. */
  locate({ clientX, clientY }) {
    const box = this.canvas.getBoundingClientRect();
    const density = this.canvas.width / box.width;
    const { scale, x, y } = this.view();
    return [((clientX - box.left) * density - x) / scale, ((clientY - box.top) * density - y) / scale];
  }

  /** Paints the spots afresh, or once the map is scrolled into sight. */
  repaint() {
    this.stale = !this.visible;
    if (this.stale) return;
    const began = performance.now();
    const density = Math.max(2, devicePixelRatio);
    const width = Math.max(1, Math.round(this.canvas.clientWidth * density));
    const height = Math.max(1, Math.round(this.canvas.clientHeight * density));
    if (width !== this.canvas.width || height !== this.canvas.height) {
      Object.assign(this.canvas, { width, height });
    }
    this.paintLayer();
    this.compose();
    this.paintTime = performance.now() - began;
  }

  paintLayer() {
    const view = this.view();
    const radius = Math.min(LARGEST_DOT, Math.max(1, this.radius * view.scale));
    // With this border, a dot whose edge is in sight lies wholly inside the layer.
    const reach = Math.ceil(radius);
    const border = 2 * reach;
    const width = this.canvas.width + 2 * border;
    const height = this.canvas.height + 2 * border;
    const image = new ImageData(width, height);
    const pixels = new Uint32Array(image.data.buffer);
    const { offsets, alphas } = discStamp(radius, width);
    const { points, first } = this;
    const { keys, colours } = this.style;
    const [scale, left, top] = [view.scale, view.x + border, view.y + border];
    for (let at = 0; at < points.length; at += 2) {
      const x = points[at] * scale + left;
      const y = points[at + 1] * scale + top;
      if (x < reach || y < reach || x >= width - reach || y >= height - reach) continue;
      if (points[at] > FRAME) continue;
      const centre = (y | 0) * width + (x | 0);
      const colour = colours[keys[first + (at >> 1)]];
      for (let part = 0; part < offsets.length; part++) {
        const pixel = centre + offsets[part];
        if (alphas[part] >>> 24 >= pixels[pixel] >>> 24) pixels[pixel] = colour | alphas[part];
      }
    }
    Object.assign(this.layer, { width, height }).getContext("2d").putImageData(image, 0, 0);
    this.layerArea = [-left, -top, width, height].map((length) => length / scale);
  }

  /** Draws the image and the spots as last painted, at the present view. */
  compose() {
    const context = this.canvas.getContext("2d");
    const { scale, x, y } = this.view();
    const draw = (source, [left, top, width, height]) =>
      context.drawImage(source, left * scale + x, top * scale + y, width * scale, height * scale);
    context.clearRect(0, 0, this.canvas.width, this.canvas.height);
    context.globalAlpha = 1;
    if (this.image?.naturalWidth) {
      draw(this.image, this.imageArea);
      context.globalAlpha = this.style.opacity;
    }
    if (this.layerArea) draw(this.layer, this.layerArea);
  }

  /** Moves the centre, keeps it on the map, and shows the new view in the next frame. */
  moveTo(centre) {
    this.centre = centre.map((at, axis) => Math.min(this.size[axis], Math.max(0, at)));
    cancelAnimationFrame(this.frame);
    clearTimeout(this.rest);
    const slow = this.paintTime > FRAME_TIME;
    this.frame = requestAnimationFrame(() => (slow ? this.compose() : this.repaint()));
    if (slow) this.rest = setTimeout(() => this.repaint(), 120);
  }

  /** Zooms by `factor`, holding the coordinates `fixed` still. */
  zoomBy(factor, fixed = this.centre) {
    const before = this.zoom;
    this.zoom = Math.min(Math.max(8, FRAME / this.radius / 16), Math.max(1, before * factor));
    if (this.zoom === 1) this.reset();
    const kept = this.zoom === 1 ? 1 : before / this.zoom;
    this.moveTo(this.centre.map((at, axis) => fixed[axis] + (at - fixed[axis]) * kept));
  }

  /** The spot under a pointer, or -1. */
  spotAt(event) {
    const [x, y] = this.locate(event);
    const { points } = this;
    let least = Math.max(1.3 * this.radius, 8 / this.view().scale) ** 2;
    let nearest = -1;
    for (let at = 0; at < points.length; at += 2) {
      const across = points[at] - x;
      const down = points[at + 1] - y;
      const squared = across * across + down * down;
      if (squared < least && points[at] <= FRAME) [least, nearest] = [squared, this.first + at / 2];
    }
    return nearest;
  }

  listen() {
    const on = (type, handle) => this.canvas.addEventListener(type, handle, { passive: false });
    let drag = null;
    on("pointerdown", (event) => {
      drag = { held: this.locate(event), x: event.clientX, y: event.clientY, moved: false };
      if (event.isTrusted) this.canvas.setPointerCapture(event.pointerId);
    });
    on("pointermove", (event) => {
      this.onHover(drag ? -1 : this.spotAt(event), event);
      if (!drag) return;
      drag.moved ||= Math.hypot(event.clientX - drag.x, event.clientY - drag.y) > 4;
      const now = this.locate(event);
      if (drag.moved) this.moveTo(this.centre.map((at, axis) => at + drag.held[axis] - now[axis]));
    });
    on("pointerup", (event) => {
      if (drag && !drag.moved) this.onPick(this.spotAt(event));
      drag = null;
    });
    on("pointercancel", () => (drag = null));
    on("pointerleave", (event) => this.onHover(-1, event));
    on("wheel", (event) => {
      // A map that is zoomed out lets the page scroll on.
      if (this.zoom === 1 && event.deltaY >= 0) return;
      event.preventDefault();
      const pixels = event.deltaY * (event.deltaMode ? 30 : 1);
      this.zoomBy(Math.exp(-pixels / 400), this.locate(event));
    });
  }
}
