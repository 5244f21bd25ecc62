// Search by scanning. At ten thousand notes that takes a few milliseconds, and needs no index in the page.

const ENTITIES = { "&lt;": "<", "&gt;": ">", "&quot;": '"', "&amp;": "&" };
const STOP_WORDS = new Set("a an and are do does for how i in is it of on or the to we what when why with".split(" "));
const SNIPPET_LENGTH = 170;

const folded = (text) =>
  text
    .toLowerCase()
    .normalize("NFD")
    .replace(/[\u0300-\u036f]/g, "");
const plainText = (html) =>
  html
    .replace(/(?<!:)<\/h\d>/g, ":")
    .replace(/<[^>]*>/g, "")
    .replace(/&\w+;/g, (entity) => ENTITIES[entity] ?? entity);

function prepareSearch() {
  for (const note of notes) {
    const labels = [note.id, note.context ?? "", ...note.tags, ...note.keywords, ...note.paths].join(" ");
    note.heading = folded(note.title);
    note.words = `${note.heading} ${folded(`${plainText(note.body)} ${labels}`)}`;
  }
}

function termsOf(query) {
  const typed = folded(query).match(/"[^"]+"|[^\s"]+/g) ?? [];
  const terms = typed.map((term) => term.replace(/^["`]|["`?,]+$/g, "")).filter(Boolean);
  const telling = terms.filter((term) => !STOP_WORDS.has(term));
  return [...new Set(telling.length ? telling : terms)];
}

// The notes that have every term or, if none does, those that have the most of them. Titles count for more.
function searched(among, terms) {
  let best = [];
  let most = 1;
  for (const note of among) {
    let found = 0;
    let score = 0;
    for (const term of terms) {
      const at = note.words.indexOf(term);
      if (at < 0) continue;
      found += 1;
      score += (at < note.heading.length ? 4 : 1) * (/\w/.test(note.words[at - 1] ?? "") ? 1 : 3);
    }
    if (found > most) [best, most] = [[], found];
    if (found === most) best.push({ note, score });
  }
  best.sort((one, other) => other.score - one.score);
  return { found: best.map((hit) => hit.note), partial: most < terms.length };
}

function highlighter(terms) {
  if (!terms.length) return (text) => text;
  const pattern = new RegExp(`(${terms.map((term) => term.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&")).join("|")})`, "i");
  return (text) => text.split(pattern).map((piece, at) => (at % 2 ? h("mark", piece) : piece));
}

function snippet(note, terms) {
  const text = plainText(note.body).replace(/\s+/g, " ");
  const lower = text.toLowerCase();
  const first = terms.map((term) => lower.indexOf(term)).find((at) => at >= 0) ?? 0;
  const start = first > 40 ? text.lastIndexOf(" ", first - 20) + 1 : 0;
  return (start ? "…" : "") + text.slice(start, start + SNIPPET_LENGTH).trim();
}
