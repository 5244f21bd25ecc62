// Cutting a large tangle of links into clusters that link mostly within themselves, by the Louvain method.

// A part holds some nodes, with the sum of their degrees and its number of links to each other part.
// Each part joins the neighbouring cluster that it has the most links to, beyond what chance would give.
function regroup(parts, total) {
  for (const part of parts) part.cluster = { degree: part.degree };
  for (let round = 0, moved = true; moved && round < 10; round++) {
    moved = false;
    for (const part of parts) {
      const links = new Map([[part.cluster, 0]]);
      for (const [other, weight] of part.links) links.set(other.cluster, (links.get(other.cluster) ?? 0) + weight);
      part.cluster.degree -= part.degree;
      const gain = (cluster) => links.get(cluster) - (cluster.degree * part.degree) / total;
      const best = [...links.keys()].reduce((one, other) => (gain(other) > gain(one) ? other : one));
      moved ||= best !== part.cluster;
      part.cluster = best;
      best.degree += part.degree;
    }
  }
}

function mergedParts(parts) {
  const merged = new Map();
  for (const [cluster, some] of grouped(parts, (part) => part.cluster)) {
    merged.set(cluster, { nodes: some.flatMap((part) => part.nodes), degree: cluster.degree, links: new Map() });
  }
  for (const part of parts) {
    for (const [other, weight] of part.links) {
      const [from, to] = [merged.get(part.cluster), merged.get(other.cluster)];
      if (from !== to) from.links.set(to, (from.links.get(to) ?? 0) + weight);
    }
  }
  return [...merged.values()];
}

// Lists of nodes.
function clustersOf(group) {
  const single = new Map(group.map((node) => [node, { nodes: [node], degree: node.near.size }]));
  for (const [node, part] of single) part.links = new Map([...node.near].map((other) => [single.get(other), 1]));
  const total = group.reduce((sum, node) => sum + node.near.size, 0);
  let parts = [...single.values()];
  for (let before = Infinity; parts.length < before; parts = mergedParts(parts)) {
    before = parts.length;
    regroup(parts, total);
  }
  return parts.map((part) => part.nodes);
}
