// MuST's topology loss on a band of pairs: `rows` spots from `first`, each with all `count` copies.
// The copies come transposed, so that neighbouring threads read neighbouring values.

KERNEL transpose(float* out, const float* values, Count rows, Count width) {
    THREAD_FOR(at, rows * width);
    out[at] = values[at % rows * width + at / rows];
}

__device__ inline float squared_distance(const float* spots, const float* copies, Count spot,
                                         Count copy, Count count, Count width) {
    float sum = 0.0f;
#pragma unroll 8
    for (Count axis = 0; axis < width; axis++) {
        const float gap = spots[spot * width + axis] - copies[axis * count + copy];
        sum += gap * gap;
    }
    return sum;
}

__device__ inline float nearness(float distance, float freedom, float peak) {
    return peak * expf(-(freedom + 1.0f) * log1pf(distance / freedom));
}

// Adds one source's share of each pair's target.
KERNEL add_pair_targets(float* targets, const float* spots, const float* copies, float freedom,
                        float peak, float scale, float boost, float share, Count first, Count rows,
                        Count count, Count width) {
    THREAD_FOR(pair, rows * count);
    const Count spot = first + pair / count, copy = pair % count;
    const float distance = squared_distance(spots, copies, spot, copy, count, width);
    const float target = nearness(scale * distance, freedom, peak);
    targets[pair] += share * (spot == copy ? fminf(boost * target, 1.0f) : target);
}

// Turns each target into its pair's weighted loss, and finds that loss's slope along the squared
// distance.
KERNEL pair_losses(float* targets, float* slopes, const float* spots, const float* copies,
                   float freedom, float peak, float own_weight, float other_weight, float epsilon,
                   Count first, Count rows, Count count, Count width) {
    THREAD_FOR(pair, rows * count);
    const Count spot = first + pair / count, copy = pair % count;
    const float distance = squared_distance(spots, copies, spot, copy, count, width);
    const float close = nearness(distance, freedom, peak), wanted = targets[pair];
    const float weight = spot == copy ? own_weight : other_weight;
    const float odds = close / (1.0f + epsilon - close);
    const float log_apart = log1pf(epsilon) - log1pf(odds);
    targets[pair] = -weight * (wanted * logf(close + epsilon) + (1.0f - wanted) * log_apart);
    const float attraction = wanted * close / (close + epsilon) - (1.0f - wanted) * odds;
    slopes[pair] = weight * attraction * (freedom + 1.0f) / (freedom + distance);
}

// Adds the gradient for `own`, which is one end of the pairs. The steps find a pair's slope.
KERNEL add_pair_pulls(float* gradient, const float* own, const float* others, const float* slopes,
                      Count own_step, Count other_step, Count own_rows, Count other_rows,
                      Count width) {
    THREAD_FOR(at, own_rows * width);
    const float* own_slopes = slopes + at / width * own_step;
    const float* column = others + at % width;
    const float place = own[at];
    float sum = 0.0f;
#pragma unroll 8
    for (Count other = 0; other < other_rows; other++) {
        sum += own_slopes[other * other_step] * (place - column[other * width]);
    }
    gradient[at] += 2.0f * sum;
}
