/** The size to which the largest of `sizes` must be cut for their sum to be `room`, or Infinity if they fit. */
export function levelFor(sizes: readonly number[], room: number): number {
  const ascending = sizes.toSorted((a, b) => a - b);
  for (const [index, size] of ascending.entries()) {
    const level = Math.max(0, room) / (ascending.length - index);
    if (size > level) return level;
    room -= size;
  }
  return Infinity;
}
