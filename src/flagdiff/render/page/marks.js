// Two values, with what differs marked.

const MOST_WORDS = 400; // in a stretch that is searched for words that stayed
const LONG_STRETCH = 30; // characters

/** Both texts, each with the stretches in which they differ marked. A side that is null stays null. */
function marked(before, after) {
  if (before === null || after === null) return [before, after];
  const [a, b] = [before, after].map((text) => text.match(/\P{M}\p{M}*|\p{M}+/gu) ?? []);
  const most = Math.min(a.length, b.length);
  let [start, end] = [0, 0];
  while (start < most && a[start] === b[start]) start++;
  while (end < most - start && a.at(-1 - end) === b.at(-1 - end)) end++;
  const middles = [a, b].map((chars) => chars.slice(start, chars.length - end).join(""));
  const byWord = middles.every((text) => text.length > LONG_STRETCH) && markedWords(...middles);
  if (start + end === 0 && !byWord) return [before, after];
  return [a, b].map((chars, side) => [
    chars.slice(0, start).join(""),
    byWord ? byWord[side] : middles[side] && h("mark", middles[side]),
    chars.slice(chars.length - end).join(""),
  ]);
}

/** Marks all but the longest run of words that both texts have in order; false where those are the lesser part. */
function markedWords(...texts) {
  const [a, b] = texts.map((text) => text.match(/[\p{L}\p{N}\p{M}]+\s*|./gsu));
  if (Math.max(a.length, b.length) > MOST_WORDS) return false;
  const common = Array.from({ length: a.length + 1 }, () => new Uint16Array(b.length + 1));
  for (let i = a.length - 1; i >= 0; i--) {
    for (let j = b.length - 1; j >= 0; j--) {
      common[i][j] = a[i] === b[j] ? common[i + 1][j + 1] + 1 : Math.max(common[i + 1][j], common[i][j + 1]);
    }
  }
  if (2 * common[0][0] <= Math.min(a.length, b.length)) return false;
  const sides = [[], []];
  const differs = (side, word) =>
    sides[side].at(-1) instanceof Node ? append(sides[side].at(-1), [word]) : sides[side].push(h("mark", word));
  for (let i = 0, j = 0; i < a.length || j < b.length;) {
    if (a[i] === b[j]) {
      sides[0].push(a[i++]);
      sides[1].push(b[j++]);
    } else if (j === b.length || (i < a.length && common[i + 1][j] >= common[i][j + 1])) differs(0, a[i++]);
    else differs(1, b[j++]);
  }
  return sides;
}

function valueChip(side, text) {
  return text === null ? h("span.absent", "absent") : h(`code.value.${side}`, [text]);
}

function beforeAndAfter([before, after]) {
  if (before === null && after === null) return null;
  return h(
    "span.change",
    h("span", valueChip("before", before)),
    h("span", h("span.arrow", " → "), valueChip("after", after)),
  );
}

function examplesTable(examples, labels) {
  return table(["Where", [labels[0], "side"], [labels[1], "side"]], examples, ([at, ...sides]) =>
    [h("code", at), marked(...sides).map((text, side) => valueChip(side ? "after" : "before", text))].flat(),
  );
}
