// A note's changes, each with the words that it took out and put in.

let stories;

function diffSide(side, tag, spans) {
  return (
    spans.length > 0 &&
    h(
      `div.side.${side}`,
      spans.map(([text, changed]) => (changed ? h(tag, text) : text)),
    )
  );
}

function changeItem(change) {
  const when = change.time
    ? [` by ${change.author} on ${day(change.time)} `, h("code", change.commit)]
    : " · not committed yet";
  const diff = ([field, before, after]) =>
    h("div.diff", h("div.field", capital(field)), diffSide("before", "del", before), diffSide("after", "ins", after));
  return h(
    "li",
    h("p", h("strong", capital(change.change)), when),
    change.from && h("p", "It was ", h("code", change.from)),
    change.hidden && h("p", "This version is withheld, or could not be read."),
    change.diffs.map(diff),
  );
}

function noteHistory(note) {
  if (note.origin === "private") return h("p.quiet", "A private note is never committed.");
  if (note.origin !== "repo") return h("p.quiet", `Its history is in the repo of the pack ${note.origin}.`);
  stories ??= new Map(Object.entries(embedded("stories")));
  const story = stories.get(note.id) ?? [];
  const cut = site.cut && story.at(-1)?.change !== "added";
  return [
    h("ol.history", story.map(changeItem)),
    cut && h("p.quiet", `This was built from a shallow clone, which has no history before ${day(site.cut)}.`),
  ];
}
