// Elements. Text from a profile enters the document only here, and only as text.

/** @param {string} id */
export function byId(id) {
  const found = document.getElementById(id);
  if (!found) throw new Error(`The page has no element "${id}"`);
  return found;
}

/**
 * @param {string} tag
 * @param {string} className
 * @param {(string | Node)[]} content
 */
export function element(tag, className, ...content) {
  const made = document.createElement(tag);
  if (className) made.className = className;
  made.append(...content);
  return made;
}

/**
 * @param {string} className
 * @param {(string | Node)[]} content
 */
export function cell(className, ...content) {
  const made = element("div", className, ...content);
  made.setAttribute("role", "gridcell");
  return made;
}

/**
 * Leaves equal text alone, so that a screen reader does not repeat it.
 * @param {string} id
 * @param {string} text
 */
export function setText(id, text) {
  const target = byId(id);
  if (target.textContent !== text) target.textContent = text;
}

/** @param {string[][]} pairs The terms and values of a description list. */
export function definitions(pairs) {
  return pairs.flatMap(([term, value]) => [element("dt", "", term), element("dd", "", value)]);
}

/** @param {KeyboardEvent} press */
export function isBrowserKey(press) {
  return press.altKey || press.ctrlKey || press.metaKey;
}
