// The walk and the regression, as in hushrec.protocols.cohorts.tree. Nothing here makes a request.

import { eachInRow } from "./file.js";

/**
 * @typedef {{start: number, stop: number, members: number, child: number}} Node a run of leaves
 * @typedef {import("./listing.js").Mix} Mix
 */

const MOST_GROUPS = 128;
const RARE = 0.02;

export class Tree {
  #counts;
  #nodes;
  #ridge;
  #lengths;
  /** For each item: how telling it is, and the leaves that count it. */
  #items;
  /** The leaves' products, summed along both sides, so that any two nodes' takes four look-ups. */
  #sums;

  /** @param {import("./file.js").Cohorts} cohorts @param {number} size of the catalog */
  constructor({ sizes, counts }, size) {
    this.#counts = counts;
    const nodes = (this.#nodes = nodesOf(sizes));
    const items = (this.#items = Array.from({ length: size }, () => ({
      telling: 0,
      leaves: /** @type {number[]} */ ([]),
      held: /** @type {number[]} */ ([]),
    })));
    sizes.forEach((_, leaf) =>
      eachInRow(
        counts,
        leaf,
        (k, count) => (items[k].leaves.push(leaf), items[k].held.push(count)),
      ),
    );
    const sums = (this.#sums = table(sizes.length + 1, sizes.length + 1));
    for (const item of items) {
      const { leaves, held } = item;
      item.telling = (held.reduce((a, b) => a + b, 0) / nodes[0].members + RARE) ** -0.5;
      for (let a = 0; a < leaves.length; a++) {
        const [row, weight] = [sums[leaves[a] + 1], item.telling * held[a]];
        for (let b = 0; b < leaves.length; b++) row[leaves[b] + 1] += weight * held[b];
      }
    }
    const squares = sizes.reduce((sum, n, leaf) => sum + sums[leaf + 1][leaf + 1] / n ** 2, 0);
    this.#ridge = ((squares / Math.max(sizes.length, 1)) * Math.cbrt(sizes.length)) / 7 + 1e-12;
    sums.forEach(accumulate);
    sums.slice(1).forEach((row, above) => row.forEach((_, k) => (row[k] += sums[above][k])));
    this.#lengths = nodes.map((node) => Math.sqrt(Math.max(this.#product(node, node), 0)) + 1e-12);
  }

  /** @param {import("../ranking.js").Interest} interest @returns {Mix} */
  mix(interest) {
    const overlap = this.#overlap(interest);
    const groups = this.#walk(this.#nodes.map((node, k) => overlap(node) / this.#lengths[k]));
    const gram = groups.map((a) => Float64Array.from(groups, (b) => this.#product(a, b)));
    groups.forEach(({ start, stop }, k) => (gram[k][k] += this.#ridge / Math.max(stop - start, 1)));
    const solve = solver(gram);
    const weigh = (/** @type {Iterable<[number, number]>} */ history) => {
      const weights = new Float64Array(this.#sums.length - 1);
      solve(groups.map(this.#overlap(history))).forEach((weight, k) => {
        weights.fill(weight / groups[k].members, groups[k].start, groups[k].stop);
      });
      return weights;
    };
    return { rows: this.#counts, weigh };
  }

  /** Open the likest node again and again. @param {number[]} likeness */
  #walk(likeness) {
    /** @type {number[][]} */
    const [closed, reached] = [[0], []];
    while (closed.length && closed.length + reached.length < MOST_GROUPS) {
      const [node] = closed.sort((a, b) => likeness[b] - likeness[a] || a - b).splice(0, 1);
      const { child } = this.#nodes[node];
      if (child) closed.push(child, child + 1);
      else reached.push(node);
    }
    return [...reached, ...closed].map((node) => this.#nodes[node]);
  }

  /** A history's product with any node's average. @param {Iterable<[number, number]>} history */
  #overlap(history) {
    const sums = new Float64Array(this.#sums.length);
    for (const [item, weight] of history) {
      const { telling, leaves, held } = this.#items[item];
      leaves.forEach((leaf, k) => (sums[leaf + 1] += weight * telling * held[k]));
    }
    accumulate(sums);
    return (/** @type {Node} */ { start, stop, members }) => (sums[stop] - sums[start]) / members;
  }

  /** @param {Node} a @param {Node} b */
  #product(a, b) {
    const [high, low] = [this.#sums[a.stop], this.#sums[a.start]];
    return (high[b.stop] - high[b.start] - (low[b.stop] - low[b.start])) / (a.members * b.members);
  }
}

/** @type {(height: number, width: number) => Float64Array[]} */
const table = (height, width) => Array.from({ length: height }, () => new Float64Array(width));

/** @param {Float64Array} values */
function accumulate(values) {
  for (let k = 1; k < values.length; k++) values[k] += values[k - 1];
}

/** From the root down. @param {Int32Array} sizes */
function nodesOf(sizes) {
  /** @type {(start: number, stop: number) => Node} */
  const run = (start, stop) => {
    const members = sizes.subarray(start, stop).reduce((a, b) => a + b, 0);
    return { start, stop, members: Math.max(members, 1), child: 0 };
  };
  const nodes = [run(0, sizes.length)];
  for (const node of nodes) {
    const middle = (node.start + node.stop) >> 1;
    if (middle > node.start)
      node.child = nodes.push(run(node.start, middle), run(middle, node.stop)) - 2;
  }
  return nodes;
}

/** By Cholesky's factor, which takes the place of the lower half. @param {Float64Array[]} matrix */
function solver(matrix) {
  const size = matrix.length;
  matrix.forEach((row, i) => {
    for (let j = 0; j <= i; j++) {
      for (let k = 0; k < j; k++) row[j] -= row[k] * matrix[j][k];
      row[j] = j < i ? row[j] / matrix[j][j] : Math.sqrt(row[j]);
    }
  });
  return (/** @type {number[]} */ x) => {
    for (let i = 0; i < size; i++) {
      for (let k = 0; k < i; k++) x[i] -= matrix[i][k] * x[k];
      x[i] /= matrix[i][i];
    }
    for (let i = size - 1; i >= 0; i--) {
      x[i] /= matrix[i][i];
      for (let k = 0; k < i; k++) x[k] -= matrix[i][k] * x[i];
    }
    return x;
  };
}
