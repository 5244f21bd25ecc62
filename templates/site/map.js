// The map: which folders have notes in force, and which have none.

const MOST_TILES = 21;

// By path. `files` and `notes` take in everything below a folder, and `own` has the notes that go no deeper.
function folderTree() {
  const folders = new Map();
  const folderAt = (path) => {
    if (!folders.has(path)) {
      const cut = path.lastIndexOf("/");
      const parent = path ? folderAt(path.slice(0, Math.max(cut, 0))) : null;
      folders.set(path, { path, name: path.slice(cut + 1), parent, children: [], files: 0, notes: new Set(), own: [] });
      parent?.children.push(folders.get(path));
    }
    return folders.get(path);
  };
  folderAt("");
  for (const [path, files] of site.folders) lineage(folderAt(path)).forEach((folder) => (folder.files += files));
  for (const note of inForce) {
    for (const path of note.folders) {
      folderAt(path).own.push(note);
      lineage(folderAt(path)).forEach((folder) => folder.notes.add(note));
    }
  }
  return folders;
}

const lineage = (folder) => (folder ? [...lineage(folder.parent), folder] : []);
// The square root keeps a small folder readable beside a large one.
const folderWeight = (folder) => Math.sqrt(folder.files + folder.notes.size + 2);
const largestFirst = (folders) => [...folders].sort((one, other) => folderWeight(other) - folderWeight(one));

function folderFacts({ notes: held, files }) {
  return [held.size ? count(held.size, "note") : "No notes", files > 0 && ` · ${count(files, "file")}`];
}

function folderTile(folder, box, most, current) {
  const style = {
    left: percent(box.x),
    top: percent(box.y),
    width: percent(box.width),
    height: percent(box.height),
    "--heat": percent(0.05 + 0.2 * (folder.notes.size / most)),
  };
  const inner = (child) =>
    h("span", h("span", `${child.name}/`), h("span", child.notes.size ? number(child.notes.size) : "–"));
  const titled = (note) => h("span.held", h("span", note.title.replaceAll("`", "")));
  return h(
    folder.notes.size ? "a.folder" : "a.folder.bare",
    { href: href("map", folder.path), style, title: `${folder.path}/`, "aria-current": folder === current },
    h("strong", `${folder.name}/`),
    h("span.counts", folderFacts(folder)),
    h("span.inner", largestFirst(folder.children).slice(0, 12).map(inner), folder.own.slice(0, 12).map(titled)),
    kindBar([...folder.notes]),
  );
}

function mapView() {
  const folders = folderTree();
  const [crumbs, tiles, rest, side] = [h("p.crumbs"), h("div.treemap"), h("div"), h("div.stack")];
  const everywhere = inForce.filter((note) => !note.folders.length).length;
  const about = `${count(inForce.length - everywhere, "note is", "notes are")} about particular files, and ${number(everywhere)} about the whole repo.`;
  const element = h(
    "div.page",
    h("header.lead", h("h1", "Where the memory is"), h("p", about)),
    h(
      "div.columns",
      h(
        "section.card",
        h("header", crumbs),
        tiles,
        rest,
        h("div.foot", legend(kindsAmong([...folders.get("").notes]))),
      ),
      side,
    ),
  );

  function update({ subject }) {
    const folder = folders.get(subject) ?? folders.get("");
    // A folder with none inside it is shown among its neighbours.
    const children = largestFirst((folder.children.length ? folder : (folder.parent ?? folder)).children);
    const tiled = children.slice(0, tiles.clientWidth < 500 ? MOST_TILES / 3 : MOST_TILES);
    const boxes = treemap(tiled.map(folderWeight), tiles.clientWidth / tiles.clientHeight / 1.4);
    const most = Math.max(1, ...tiled.map((child) => child.notes.size));
    const row = (child) =>
      h(
        "a.line",
        { href: href("map", child.path) },
        h("span.title", `${child.name}/`),
        h("span.aside", folderFacts(child)),
      );
    const above = [
      ...new Set(
        lineage(folder.parent)
          .slice(1)
          .flatMap((outer) => outer.own.filter((note) => reaches(note, outer))),
      ),
    ];
    const listOf = (some) => paged(some, (note) => noteLine(note), 14);
    put(
      crumbs,
      lineage(folder).map((step) => [h("a", { href: href("map", step.path) }, step.name || site.name), " / "]),
    );
    put(
      tiles,
      tiled.length
        ? tiled.map((child, at) => folderTile(child, boxes[at], most, folder))
        : empty("No folders to show", "Git tracks no folder here, and no note names one."),
    );
    put(rest, paged(children.slice(tiled.length), row, 8));
    put(
      side,
      card(
        folder.path ? `Notes in ${folder.path}/` : "Notes about files",
        h("span.quiet", number(folder.notes.size)),
        folder.notes.size
          ? listOf([...folder.notes])
          : empty("No notes here", inline(`Tie one to files with \`--path ${folder.path || "DIR"}\`.`)),
      ),
      above.length > 0 && card("From the folders above", h("span.quiet", number(above.length)), listOf(above)),
    );
    return folder.path;
  }
  return { element, update };
}

// Whether a note covers all of a folder, and not only some files directly in it.
const reaches = (note, folder) => note.paths.some((path) => path === folder.path || path === `${folder.path}/**`);
