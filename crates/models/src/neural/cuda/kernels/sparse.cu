// Sparse rows and edges. List `i` has the `members` from `offsets[i]` to `offsets[i + 1]`.

// Writes the stored entries of `rows` rows, from row `first`, over zeros.
KERNEL spread_rows(float* out, const Count* offsets, const Index* members, const float* values,
                   Count first, Count rows, Count width) {
    WARP_FOR(row, rows);
    for (Count at = offsets[first + row] + lane; at < offsets[first + row + 1]; at += 32) {
        out[row * width + members[at]] = values[at];
    }
}

// For each list, the weighted sum of its members' rows, leaving out members from `limit` up.
// `places`, unless null, says where the weight of each entry is.
KERNEL combine_rows(float* out, Count adds, const Count* offsets, const Index* members,
                    const Count* places, const float* weights, const float* rows, Count limit,
                    Count count, Count width) {
    THREAD_FOR(slot, count);
    const Count list = slot / width, column = slot % width, end = offsets[list + 1];
    float sum = 0.0f;
#pragma unroll 4
    for (Count at = offsets[list]; at < end; at++) {
        const Count member = members[at];
        if (member < limit) sum += weights[places ? places[at] : at] * rows[member * width + column];
    }
    put(out + slot, adds, sum);
}

// For each edge, the dot product of its target's slope and its source's row.
KERNEL add_edge_dots(float* out, const Count* offsets, const Index* sources, const float* slope,
                     const float* rows, Count targets, Count width) {
    WARP_FOR(target, targets);
    for (Count edge = offsets[target]; edge < offsets[target + 1]; edge++) {
        const float *left = slope + target * width, *right = rows + sources[edge] * width;
        float sum = 0.0f;
#pragma unroll 4
        for (Count at = lane; at < width; at += 32) sum += left[at] * right[at];
        sum = warp_sum(sum);
        if (lane == 0) out[edge] += sum;
    }
}

// One graph's attention, added to `mixed` unless it is the first. A null `kept` keeps every edge.
KERNEL attend(float* mixed, float* sigmoids, float* softmax, const float* scores,
              const Count* offsets, const Index* sources, const bool* kept, float share,
              Count graph, Count targets, Count width) {
    THREAD_FOR(target, targets);
    const Count begin = offsets[target], end = offsets[target + 1];
    const float own = scores[target * width + 2 * graph];
    float total = 0.0f;
    for (Count edge = begin; edge < end; edge++) {
        const float score = own + scores[sources[edge] * width + 2 * graph + 1];
        const float sigmoid = 1.0f / (1.0f + expf(-score));
        const float odds = !kept || kept[edge] ? expf(sigmoid) : 0.0f;
        sigmoids[edge] = sigmoid;
        softmax[edge] = odds;
        total += odds;
    }
    for (Count edge = begin; edge < end; edge++) {
        softmax[edge] /= total;
        put(mixed + edge, graph > 0, share * softmax[edge]);
    }
}

// The gradient of each edge's score, summed for its target.
KERNEL attend_back_to_targets(float* gradient, float* changes, const float* slope,
                              const float* sigmoids, const float* softmax, const Count* offsets,
                              float share, Count graph, Count targets, Count width) {
    THREAD_FOR(target, targets);
    const Count begin = offsets[target], end = offsets[target + 1];
    float mean = 0.0f, sum = 0.0f;
    for (Count edge = begin; edge < end; edge++) mean += softmax[edge] * slope[edge];
    for (Count edge = begin; edge < end; edge++) {
        const float steepness = sigmoids[edge] * (1.0f - sigmoids[edge]);
        const float change = share * softmax[edge] * (slope[edge] - mean) * steepness;
        changes[edge] = change;
        sum += change;
    }
    gradient[target * width + 2 * graph] += sum;
}

// The same gradients summed for each source, by way of the reversed edges.
KERNEL attend_back_to_sources(float* gradient, const float* changes, const Count* offsets,
                              const Count* places, Count graph, Count sources, Count width) {
    THREAD_FOR(source, sources);
    float sum = 0.0f;
    for (Count at = offsets[source]; at < offsets[source + 1]; at++) sum += changes[places[at]];
    gradient[source * width + 2 * graph + 1] += sum;
}
