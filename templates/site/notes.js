// The notes: search and filters on one side, the chosen note on the other.

const STATES = new Map([
  ["", ["In force", (note) => note.status === "active"]],
  ["attention", ["Needs attention", (note) => note.findings.length]],
  ["pinned", ["Pinned", (note) => note.pinned]],
  ["guard", ["With a guard", (note) => note.guarded]],
  ["ended", ["Ended", (note) => note.status === "retired" || note.status === "superseded"]],
  ["scheduled", ["Scheduled", (note) => note.status === "scheduled"]],
  ["all", ["Any state", () => true]],
]);

function filtered({ state = "", kind, tag, origin }) {
  const [, inState] = STATES.get(state) ?? STATES.get("");
  return notes.filter(
    (note) =>
      inState(note) &&
      (!kind || note.kind === kind) &&
      (!tag || note.tags.includes(tag)) &&
      (!origin || note.origin === origin),
  );
}

function notesView() {
  prepareSearch();
  let subject = "";
  let listed = null;
  let open = null;
  const values = (valuesOf) => [...new Set(notes.flatMap(valuesOf))].sort().map((value) => [value, value]);
  const select = (name, options) =>
    h(
      "select",
      { name, "aria-label": capital(name) },
      options.map(([value, text]) => h("option", { value }, text)),
    );
  const [tags, origins] = [values((note) => note.tags), values((note) => note.origin)];
  const input = h("input", {
    name: "q",
    type: "search",
    placeholder: "Search notes, paths and tags",
    "aria-label": "Search",
    autocomplete: "off",
  });
  const form = h(
    "form",
    { role: "search", oninput: refine, onsubmit: openFirst },
    input,
    h(
      "div.filters",
      select("kind", [["", "Any kind"], ...kindsAmong(notes).map((kind) => [kind, capital(kindPlural(kind))])]),
      select(
        "state",
        [...STATES].map(([value, [text]]) => [value, text]),
      ),
      tags.length > 0 && select("tag", [["", "Any tag"], ...tags]),
      origins.length > 1 && select("origin", [["", "Any origin"], ...origins]),
    ),
  );
  const total = h("p.total", { role: "status" });
  const results = h("div.results");
  const back = h("a.back", "← Notes");
  const reader = h("div.reader");
  const element = h("div.split", h("div.finder", { onkeydown: step }, form, total, results), reader);
  const chosen = () => Object.fromEntries(new FormData(form));

  function refine() {
    rewriteAddress(href("notes", subject, chosen()));
    list();
  }

  function openFirst(event) {
    event.preventDefault();
    results.querySelector("a")?.click();
  }

  function step(event) {
    const move = { ArrowDown: 1, ArrowUp: -1 }[event.key];
    const stops = [input, ...results.querySelectorAll("a, button")];
    if (!move || !stops.includes(event.target)) return;
    event.preventDefault();
    stops[stops.indexOf(event.target) + move]?.focus();
  }

  function list() {
    const params = chosen();
    if (listed === JSON.stringify(params)) return;
    listed = JSON.stringify(params);
    const terms = termsOf(params.q);
    const { found, partial } = terms.length ? searched(filtered(params), terms) : { found: filtered(params) };
    const mark = highlighter(terms);
    const row = (note) =>
      h(
        "a.result",
        { href: href("notes", note.id, params), "data-id": note.id, "aria-current": note.id === subject },
        h("span.title", inline(note.title, mark)),
        h("span.snippet", mark(snippet(note, terms))),
        h("span.meta", dot(note.kind), capital(note.kind), note.born && ` · ${day(note.born)}`, badges(note)),
      );
    const everywhere = h("a", { href: href("notes", "", { q: params.q, state: "all" }) }, "look among all notes");
    const nothing = notes.length ? empty("No note matches", "Try fewer words, or ", everywhere, ".") : noNotes();
    results.scrollTop = 0;
    put(total, count(found.length, "note"), partial && found.length > 0 && " with some of these words");
    put(results, found.length ? paged(found, row, 25) : nothing);
    if (!subject) read(found[0]);
  }

  // With none chosen, a wide screen previews the first result.
  function read(note) {
    back.href = href("notes", "", chosen());
    const missing = subject && empty("No such note", `This site has no note with the id ${subject}.`);
    if (!note || note !== open) put(reader, back, note ? noteArticle(note) : missing).scrollTop = 0;
    open = note;
    for (const row of results.querySelectorAll(".result"))
      row.setAttribute("aria-current", row.dataset.id === note?.id);
  }

  function update(route) {
    subject = route.subject;
    for (const field of form.elements) {
      field.value = route.params[field.name] ?? "";
      if (field.selectedIndex < 0) field.selectedIndex = 0;
    }
    element.classList.toggle("reading", Boolean(subject));
    list();
    read(byId.get(subject || results.querySelector(".result")?.dataset.id));
    if (subject && !document.activeElement.closest(".finder")?.offsetParent) reader.querySelector("h1")?.focus();
    return byId.get(subject)?.title;
  }
  return { element, update };
}
