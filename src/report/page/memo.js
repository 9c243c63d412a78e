/**
 * Remembers the last result of `compute`, so that a view redoes only what a change affects.
 * @template {unknown[]} Inputs
 * @template Result
 * @param {(...inputs: Inputs) => Result} compute
 * @returns {(...inputs: Inputs) => Result}
 */
export function memo(compute) {
  /** @type {{inputs: Inputs, result: Result} | undefined} */
  let last;
  return (...inputs) => {
    if (!last || last.inputs.some((input, index) => input !== inputs[index])) {
      last = { inputs, result: compute(...inputs) };
    }
    return last.result;
  };
}
