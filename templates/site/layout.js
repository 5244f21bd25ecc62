// Where the graph's nodes go. Each connected group is laid out alone, and the groups are then set in rows,
// so that they never tangle. A large group is first cut into clusters. A node's `ties` are the neighbours that stay
// with it. Nothing is random: the same notes give the same picture.

const LINK_LENGTH = 56;
const REACH = 2.2 * LINK_LENGTH;
const LARGEST_GROUP = 80;
const GOLDEN_ANGLE = 2.39996;
const degree = (node) => node.near.size;

// Each group is in breadth-first order from its best-linked node, and each node knows its children.
function connectedGroups(nodes) {
  const seen = new Set();
  const groups = [];
  for (const root of [...nodes].sort((one, other) => degree(other) - degree(one))) {
    if (seen.has(root)) continue;
    const group = [root];
    seen.add(root);
    for (const node of group) {
      node.children = [...node.ties].filter((other) => !seen.has(other));
      for (const child of node.children) {
        seen.add(child);
        group.push(child);
      }
    }
    groups.push(group);
  }
  return groups.sort((one, other) => other.length - one.length);
}

// A radial tree is a start with few crossings, which forces alone would not find.
function fanOut(group) {
  for (const node of [...group].reverse())
    node.leaves = node.children.reduce((sum, child) => sum + child.leaves, 0) || 1;
  Object.assign(group[0], { depth: 0, from: 0.6, arc: 2 * Math.PI });
  for (const node of group) {
    let from = node.from;
    for (const child of node.children) {
      Object.assign(child, { depth: node.depth + 1, from, arc: (node.arc * child.leaves) / node.leaves });
      from += child.arc;
    }
  }
  [...group]
    .sort((one, other) => one.depth - other.depth)
    .forEach((node, rank) => {
      const radius = node.depth && 0.55 * LINK_LENGTH * Math.sqrt(rank + 2);
      node.x = radius * Math.cos(node.from + node.arc / 2);
      node.y = radius * Math.sin(node.from + node.arc / 2);
    });
}

// Nodes repel only within REACH, found through a grid, so a round costs about as much as there are nodes.
function relax(group, rounds) {
  const cell = (x, y) => Math.floor(x / REACH) * 65536 + Math.floor(y / REACH);
  const around = [-65537, -65536, -65535, -1, 0, 1, 65535, 65536, 65537];
  for (let round = 0; round < rounds; round++) {
    const grid = grouped(group, (node) => cell(node.x, node.y));
    const limit = LINK_LENGTH * 0.6 * (1 - round / rounds);
    for (const node of group) {
      let [dx, dy] = [0, 0];
      const here = cell(node.x, node.y);
      for (const offset of around) {
        for (const other of grid.get(here + offset) ?? []) {
          const x = node.x - other.x,
            y = node.y - other.y,
            squared = x * x + y * y + 1;
          const push = Math.max(0, 0.3 * LINK_LENGTH ** 2 * (1 / squared - 1 / REACH ** 2));
          dx += x * push;
          dy += y * push;
        }
      }
      for (const other of node.ties) {
        const x = other.x - node.x,
          y = other.y - node.y,
          distance = Math.hypot(x, y) || 1;
        const pull =
          (0.5 * (distance - 0.6 * LINK_LENGTH)) / distance / Math.sqrt(Math.max(degree(node), degree(other)));
        dx += x * pull;
        dy += y * pull;
      }
      const scale = Math.min(1, limit / (Math.hypot(dx, dy) || 1));
      node.x += dx * scale;
      node.y += dy * scale;
    }
  }
}

// Turns a group so that its longest spread runs across the screen, as labels do.
function turnFlat(group, stretch) {
  const mean = (valueOf) => group.reduce((sum, node) => sum + valueOf(node), 0) / group.length;
  const [x, y] = [mean((node) => node.x), mean((node) => node.y)];
  const across = mean((node) => (node.x - x) ** 2 - (node.y - y) ** 2);
  const angle = Math.atan2(2 * mean((node) => (node.x - x) * (node.y - y)), across) / 2;
  const [cos, sin] = [Math.cos(angle), Math.sin(angle)];
  for (const node of group)
    [node.x, node.y] = [(node.x * cos + node.y * sin) * stretch, (node.y * cos - node.x * sin) * stretch ** 1.5];
}

function sunflower(group) {
  group.forEach((node, at) => {
    node.x = 11 * Math.sqrt(at + 0.5) * Math.cos(at * GOLDEN_ANGLE);
    node.y = 11 * Math.sqrt(at + 0.5) * Math.sin(at * GOLDEN_ANGLE);
  });
}

function bounds(nodes) {
  const least = (valueOf) => nodes.reduce((low, node) => Math.min(low, valueOf(node)), Infinity);
  const [x, y] = [least((node) => node.x), least((node) => node.y)];
  return { x, y, width: -least((node) => -node.x) - x, height: -least((node) => -node.y) - y };
}

function setInRows(groups, aspect, gap) {
  const boxes = groups.map((group) => ({ group, ...bounds(group) }));
  const area = boxes.reduce((sum, box) => sum + (box.width + gap) * (box.height + gap), 0);
  const width = boxes.reduce((widest, box) => Math.max(widest, box.width), Math.sqrt(area * aspect * 1.15));
  const rows = [[]];
  let used = 0;
  for (const box of boxes.sort((one, other) => other.height - one.height)) {
    if (used && used + box.width > width) {
      rows.push([]);
      used = 0;
    }
    rows.at(-1).push(box);
    used += box.width + gap;
  }
  let top = 0;
  for (const row of rows) {
    let left = -row.reduce((sum, box) => sum + box.width + gap, 0) / 2;
    for (const box of row) {
      for (const node of box.group) {
        node.x += left - box.x;
        node.y += top + (row[0].height - box.height) / 2 - box.y;
      }
      left += box.width + gap;
    }
    top += row[0].height + gap;
  }
}

// Gives each node an x and a y. Nodes with no link are gathered in one disc for each kind.
function layOut(nodes, aspect) {
  const linked = nodes.filter(degree);
  for (const node of linked) node.ties = node.near;
  const tangles = connectedGroups(linked).filter((group) => group.length > LARGEST_GROUP);
  for (const cluster of tangles.flatMap(clustersOf)) {
    const members = new Set(cluster);
    for (const node of cluster) node.ties = new Set([...node.near].filter((other) => members.has(other)));
  }
  const groups = connectedGroups(linked);
  const discs = [
    ...grouped(
      nodes.filter((node) => !degree(node)),
      (node) => node.note.kind,
    ).values(),
  ];
  for (const group of groups) {
    fanOut(group);
    relax(group, clamp(Math.round(150_000 / nodes.length), 20, 200));
    if (group.length > 5) turnFlat(group, nodes.length < 60 ? 1.5 : 1);
  }
  discs.forEach(sunflower);
  setInRows([...groups, ...discs], aspect, LINK_LENGTH * (nodes.length < 60 || tangles.length ? 1.8 : 1));
}
