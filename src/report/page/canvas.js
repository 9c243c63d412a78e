// What the three canvases share.

/**
 * Clears a canvas at that size, for the screen's density, with the page's font and colour.
 * @param {HTMLCanvasElement} canvas
 * @param {number} width
 * @param {number} height
 */
export function penFor(canvas, width, height) {
  canvas.style.height = `${height}px`;
  canvas.width = Math.round(width * devicePixelRatio);
  canvas.height = Math.round(height * devicePixelRatio);
  const pen = /** @type {CanvasRenderingContext2D} */ (canvas.getContext("2d"));
  const { color, fontFamily } = getComputedStyle(canvas);
  pen.scale(devicePixelRatio, devicePixelRatio);
  pen.font = `12px ${fontFamily}`;
  pen.textBaseline = "middle";
  pen.fillStyle = pen.strokeStyle = color;
  return pen;
}

/**
 * @param {CanvasRenderingContext2D} pen
 * @param {string} text
 * @param {number} room
 */
export function fitText(pen, text, room) {
  let fitted = text.slice(0, 400);
  let { length } = fitted;
  for (let { width } = pen.measureText(fitted); width > room; { width } = pen.measureText(fitted)) {
    length = Math.min(length - 1, Math.floor((length * room) / width));
    if (length < 2) return "";
    fitted = `${text.slice(0, length)}…`;
  }
  return fitted;
}

/** @param {string} name A colour of style.css, without its dashes. */
export function themeColour(name) {
  return getComputedStyle(document.documentElement).getPropertyValue(`--${name}`);
}
