# Assignments to slices, which exporters write as scatters with a table of every index.
version: 1
use: builtin:definitions.yaml

patterns:
  # One column of such a table: a `line` of indices, `laid` along one axis and expanded along the
  # others. The line is a constant, a Range, or a Slice of all the indices below `size`.
  coordinate(column, laid, line, start, end, step, size):
    match: |
      line = (Slice(Range(0, size, 1), start, end, _?, step?) | Range(start, _, step)
              | Constant(value=_))
      laid = Reshaping?(line, *_, **_)
      column = Unsqueeze(Expand(laid, _), axes=[-1]) | laid

functions:
  # A span is [start, end, step, is_inside] along one axis, with bounds as a Slice takes them. It is
  # inside if it cannot pass the end of the axis. Each of these gives none if there is no such span.
  span_of_indices(flat, shape, axis, size): |
    written = line_along(flat, shape, axis)
    line = [i + size if i < 0 and static(size) else i for i in written]
    step = line[1] - line[0] if len(line) > 1 else 1
    ([line[0], last_end() if line[-1] == -1 else line[-1] + 1, step,
      provable(-size <= line[0] and line[-1] < size)]
     if step > 0 and line == range(line[0], line[-1] + 1, step) and (line[0] >= 0 or line[-1] < 0)
        and flat == laid_along(written, shape, axis)
     else none)
  span_of_range(start, step, count, size): |
    end = start + (count - 1) * step + 1
    [start, end, step, provable(end <= size)] if start >= 0 and step > 0 else none
  span_of_slice(start, end, step, count, size): >
    [start, end, 1, true]
    if step == 1 and provable(0 <= start <= end or start <= end < 0 or end >= 2147483647)
    else span_of_range(start, step, count, last_end())
  span_of_column(column, laid, line, start, end, step, size, axis, data): |
    grid = column.shape[:-1]
    shape = laid.shape[:-1] if column == laid else padded(laid.shape, len(grid))
    is_along = shape == [grid[axis] if i == axis else 1 for i in range(len(grid))]
    stride = 1 if step is none else step.value[0] if step.rank == 1 else step.value
    (none if column.shape[-1] != 1 or shape[axis] != grid[axis]
     else span_of_indices(elements(line), shape, axis, data.shape[axis]) if const(line)
     else none if not is_along
     else span_of_range(start.value, stride, grid[axis], data.shape[axis]) if size is none
     else none if size.value != data.shape[axis]
     else span_of_slice(start.value[0], end.value[0], stride, grid[axis], size.value))
  spans_of_table(table, grid, data): |
    flat = elements(table)
    [span_of_indices(flat[axis::len(grid)], grid, axis, data.shape[axis])
     for axis in range(len(grid))]

  # For each axis that `shape` does not cover whole: the axis, then its span.
  cuts_of(spans, shape, data): >
    [[axis, *span] for axis, span in enumerate(spans)
     if not provable(shape[axis] == data.shape[axis])]
  # An index that is out of range is an error, unless there is nothing to assign.
  may_overshoot(axis, is_inside, shape): >
    not is_inside and not provable(all(size > 0 for i, size in enumerate(shape) if i != axis))
  can_assign(cuts, shape, data): >
    all(from_shapes(start, end)
        and (step == 1 or (static(start, data.shape[axis], shape[axis]) and not has_zero(shape)))
        and (len(cuts) == 1 or not may_overshoot(axis, is_inside, shape))
        for axis, start, end, step, is_inside in cuts)

  # `data`, with `part` in place of its rows from start to end.
  replaced(data, part, axis, start, end): |
    front = [] if provable(start == 0) else [rows_of(data, axis, 0, start)]
    is_last = provable(end >= data.shape[axis] or end >= 2147483647)
    pieces = front + [part] + ([] if is_last else [rows_of(data, axis, end, last_end())])
    Concat(*pieces, axis=axis) if len(pieces) > 1 else part
  # The same where the axis has to be long enough for the model to run, which a Split asserts.
  spliced(data, part, axis, start): |
    front = start if start >= 0 else data.shape[axis] + start
    sizes = [front, part.shape[axis], data.shape[axis] - front - part.shape[axis]]
    *parts = Split(data, axis=axis, split=[size for size in sizes if not provable(size == 0)])
    place = 0 if provable(front == 0) else 1
    Concat(*parts[:place], part, *parts[place + 1:], axis=axis)
  # The same for rows that are `step` apart, each of which is one of a group. Where the axis is too
  # short for the last group, the last row comes after the others.
  interleaved(data, part, axis, start, step): |
    count = part.shape[axis]
    spare = data.shape[axis] - count * step
    groups = count if spare >= 0 else count - 1
    first = min(start, spare) if spare >= 0 else start
    window = rows_of(data, axis, first, first + groups * step)
    grouped = Reshape(window, shape=with_sizes(data.shape, axis, [groups, step]))
    rows = Unsqueeze(rows_of(part, axis, 0, groups), axes=[axis + 1])
    mixed = replaced(grouped, rows, axis + 1, start - first, start - first + 1)
    flat = Reshape(mixed, shape=with_sizes(data.shape, axis, [groups * step]))
    whole = flat if spare >= 0 else Concat(flat, rows_of(part, axis, groups, count), axis=axis)
    replaced(data, whole, axis, first, first + whole.shape[axis])
  assigned(data, updates, cuts): |
    wholes = [data]
    for axis, start, end, step, is_inside in cuts[:-1]:
      wholes = wholes + [Slice(wholes[-1], starts=[start], ends=[end], axes=[axis], steps=[step])]
    part = updates
    for i, cut in reversed(enumerate(cuts)):
      axis, start, end, step, is_inside = cut
      joined = (interleaved(wholes[i], part, axis, start, step) if step > 1
                else replaced(wholes[i], part, axis, start, end)
                if is_inside or not provable(min(updates.shape) > 0)
                else spliced(wholes[i], part, axis, start))
      trimmed = (Slice(joined, starts=[0], ends=[data.shape[axis]], axes=[axis])
                 if may_overshoot(axis, is_inside, updates.shape) else joined)
      # Where the sizes of the pieces are clamped, no inference could tell that they add up.
      part = (trimmed if provable(trimmed.shape == wholes[i].shape)
              else Reshape(trimmed, Shape(wholes[i])))
    part

rules:
  - id: scatter-as-concat
    why: The indices name a slice, so the updates can be joined with what lies around it.
    for:
      - table: Constant(value=_)
        spans: spans_of_table(table, grid, data)
      - table: Concat(*coordinate(columns, laids, lines, starts, ends, steps, sizes), axis=-1)
        spans: >
          [span_of_column(columns[i], laids[i], lines[i], starts[i], ends[i], steps[i], sizes[i], i,
                          data) for i in range(len(grid))]
      - table: coordinate(_, laid, line, start, end, step, size)
        spans: "[span_of_column(table, laid, line, start, end, step, size, 0, data)]"
    match: |
      data = Transpose?(source, perm=p)
      table = $table
      ScatterND(data, table, updates)
    let:
      grid: padded(table.shape[:-1], table.shape[-1])
      spans: $spans
      shape: grid + data.shape[len(grid):]
      cuts: cuts_of(spans, shape, data)
    where:
      # PyTorch transposes both operands to bring the axis to the front.
      - p is none or updates is (Transpose(_, **_) | Constant(value=_) | uniform(_))
      - len(grid) == table.shape[-1] and (table.rank == len(grid) + 1 or const(table))
      - updates.rank == data.rank or not has_zero(shape)
      - all(span is not none for span in spans) and can_assign(cuts, shape, data)
    rewrite: |
      part = updates if updates.rank == data.rank else Reshape(updates, shape=shape)
      (assigned(data, part, cuts) if p is none
       else Transpose(assigned(source, Transpose(part, perm=inverse(p)),
                               [[p[cut[0]], *cut[1:]] for cut in cuts]), perm=p))
    shared: true
    examples:
      - given: |
          (float[2,4] x, float[2,2] u) => (float[2,4] y)
          <int64[2,2,2] i = {0, 1, 0, 2, 1, 1, 1, 2}> { y = ScatterND(x, i, u) }
        becomes: Concat(Slice(x, [0], [1], *_), u, Slice(x, [3], *_), axis=1)
      - why: Two axes are cut, one of them from its end.
        given: |
          (float[3,3] x, float[1,2] u) => (float[3,3] y) <int64[1,2,2] i = {1, -2, 1, -1}> {
            y = ScatterND(x, i, u)
          }
        becomes: Concat(_, Concat(_, u, axis=1), _, axis=0)
      - given: |
          (float[6,N] x, float[3,N] u) => (float[6,N] y) <int64[3,1] i = {1, 3, 5}> {
            y = ScatterND(x, i, u)
          }
        becomes: y = Reshape(Concat(_, Unsqueeze(u, axes=[1]), axis=1), _, **_)
      - given: |
          (float[5] x, float[3] u) => (float[5] y) <int64[3,1] i = {0, 2, 4}> {
            y = ScatterND(x, i, u)
          }
        becomes: y = Concat(Reshape(_, _), Slice(u, *_), axis=0)
      - given: |
          (float[N,4] x, float[N,2] u) => (float[N,4] y)
          <int64 zero = {0}, int64 one = {1}, int64[1] last = {-1}, int64[2] columns = {2, 3}> {
            s = Shape(u)
            n = Gather(s, zero)
            r = Range(zero, n, one)
            rows = Unsqueeze(r, last)
            i = Expand(rows, s)
            j = Expand(columns, s)
            ii = Unsqueeze(i, last)
            jj = Unsqueeze(j, last)
            table = Concat<axis=-1>(ii, jj)
            y = ScatterND(x, table, u)
          }
        becomes: Concat(Slice(x, [0], [2], *_), u, axis=1)
      - given: |
          (float[2,N] x) => (float[2,N] y)
          <int64 zero = {0}, int64 one = {1}, int64[1] first = {1}, int64[1] last = {-1}> {
            s = Shape(x)
            n = Gather(s, one)
            r = Range(zero, n, one)
            line = Slice(r, first, last)
            table = Unsqueeze(line, last)
            inner = Slice(x, first, last, last)
            u = Neg(inner)
            t = Transpose(x)
            tu = Transpose(u)
            z = ScatterND(t, table, tu)
            y = Transpose(z)
          }
        becomes: Concat(Slice(x, *_), _, Slice(x, *_), axis=1)
      - given: |
          (float[N,2] x, float[1,2] u) => (float[N,2] y) <int64[1,1] i = {-1}> {
            y = ScatterND(x, i, u)
          }
        becomes: front, _ = Split(x, _); Concat(front, u, axis=0)
      - why: The indices are a diagonal.
        given: |
          (float[2,2] x, float[1,2] u) => (float[2,2] y) <int64[1,2,2] i = {0, 0, 1, 1}> {
            y = ScatterND(x, i, u)
          }
        unchanged: true
      - why: The two rows are at opposite ends.
        given: |
          (float[N] x, float[2] u) => (float[N] y) <int64[2,1] i = {-1, 0}> {
            y = ScatterND(x, i, u)
          }
        unchanged: true
      - given: |
          (float[3] x, float[2] u) => (float[3] y) <int64[2,1] i = {0, 1}> {
            y = ScatterND<reduction="add">(x, i, u)
          }
        unchanged: true

  - id: scatter-elements-as-concat
    why: The indices name whole rows, so the updates can be joined with the other rows.
    match: |
      indices = Constant(value=_) | uniform(index)
      ScatterElements(data, indices, updates, axis=a)
    let:
      shape: updates.shape
      span: >
        span_of_indices(elements(indices), indices.shape, a, data.shape[a]) if index is none
        else span_of_indices(elements(index), [1], 0, data.shape[a])
      cuts: "[[a, *span]]"
    where:
      - a >= 0 and shape == with_sizes(data.shape, a, [shape[a] if index is none else 1])
      - span is not none and can_assign(cuts, shape, data)
    rewrite: assigned(data, updates, cuts)
    shared: true
    examples:
      - given: |
          (float[2,3] x, float[2,1] u) => (float[2,3] y) <int64[2,1] i = {0, 0}> {
            y = ScatterElements<axis=1>(x, i, u)
          }
        becomes: Concat(u, Slice(x, [1], *_), axis=1)
      - given: |
          (float[N,S] x, float[N,1] u) => (float[N,S] y) <int64 last = {-1}> {
            s = Shape(u)
            i = Expand(last, s)
            y = ScatterElements<axis=1>(x, i, u)
          }
        becomes: Concat(Slice(x, [0], [-1], *_), u, axis=1)
      - given: |
          (float[2,3] x, float[2,1] u) => (float[2,3] y) <int64[2,1] i = {0, 1}> {
            y = ScatterElements<axis=1>(x, i, u)
          }
        unchanged: true
      - why: Only the first row is assigned to.
        given: |
          (float[2,3] x, float[1,1] u) => (float[2,3] y) <int64[1,1] i = {0}> {
            y = ScatterElements<axis=1>(x, i, u)
          }
        unchanged: true
