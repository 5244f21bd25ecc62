// A squarified treemap: rectangles with given areas, as near to square as a greedy pass can make them.

// `weights` come largest first. Returns a box for each, in shares of the whole width and height.
function treemap(weights, aspect) {
  const total = weights.reduce((sum, weight) => sum + weight, 0);
  const areas = weights.map((weight) => (weight / total) * aspect);
  const sumOf = (row) => row.reduce((sum, area) => sum + area, 0);
  const free = { x: 0, y: 0, width: aspect, height: 1 };
  const boxes = [];
  while (areas.length) {
    const upright = free.width >= free.height;
    const side = upright ? free.height : free.width;
    const worst = (row) => {
      const thickness = sumOf(row) / side;
      return Math.max(row[0] / thickness ** 2, thickness ** 2 / row.at(-1));
    };
    const row = [areas.shift()];
    while (areas.length && worst([...row, areas[0]]) <= worst(row)) row.push(areas.shift());
    const thickness = sumOf(row) / side;
    let along = 0;
    for (const area of row) {
      const length = area / thickness;
      boxes.push(
        upright
          ? { x: free.x, y: free.y + along, width: thickness, height: length }
          : { x: free.x + along, y: free.y, width: length, height: thickness },
      );
      along += length;
    }
    free[upright ? "x" : "y"] += thickness;
    free[upright ? "width" : "height"] -= thickness;
  }
  return boxes.map((box) => ({ ...box, x: box.x / aspect, width: box.width / aspect }));
}
