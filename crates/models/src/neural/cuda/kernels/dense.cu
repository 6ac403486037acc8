// Dense matrices: entry by entry, their sums, and Adam.

// The steps say how `factors` is spread over the rows and columns. Null stands for ones.
KERNEL multiply_add(float* out, Count adds, float scale, const float* values, const float* factors,
                    Count row_step, Count column_step, Count count, Count width) {
    THREAD_FOR(at, count);
    const float factor = factors ? factors[at / width * row_step + at % width * column_step] : 1.0f;
    put(out + at, adds, scale * factor * values[at]);
}

KERNEL add_bias(float* out, const float* input, const float* bias, float least, Count count,
                Count width) {
    THREAD_FOR(at, count);
    const float sum = input[at] + bias[at % width];
    out[at] = sum < least ? least : sum;
}

KERNEL activate(float* out, const float* input, float depth, Count count) {
    THREAD_FOR(at, count);
    out[at] = input[at] > 0.0f ? input[at] : depth * expm1f(input[at]);
}

KERNEL activate_back(float* gradient, const float* slope, const float* output, float depth,
                     Count count) {
    THREAD_FOR(at, count);
    gradient[at] += slope[at] * (output[at] > 0.0f ? 1.0f : output[at] + depth);
}

// One part of a dot product for each warp. A null `right` stands for ones.
KERNEL dot_parts(float* out, Count adds, float scale, const float* left, const float* right,
                 Count count, Count parts) {
    WARP_FOR(part, parts);
    double sum = 0.0;
#pragma unroll 8
    for (Count at = 32 * part + lane; at < count; at += 32 * parts) {
        sum += right ? left[at] * right[at] : left[at];
    }
    sum = warp_sum(sum);
    if (lane == 0) put(out + part, adds, (float)(scale * sum));
}

KERNEL add_column_sums(float* out, const float* values, Count rows, Count width) {
    WARP_FOR(column, width);
    double sum = 0.0;
    for (Count row = lane; row < rows; row += 32) sum += values[row * width + column];
    sum = warp_sum(sum);
    if (lane == 0) out[column] += (float)sum;
}

KERNEL place_rows(float* out, const float* rows, const Count* places, Count count, Count width) {
    THREAD_FOR(at, count);
    out[places[at / width] * width + at % width] = rows[at];
}

KERNEL place_rows_back(float* gradient, const float* slope, const Count* places, Count count,
                       Count width) {
    THREAD_FOR(at, count);
    gradient[at] += slope[places[at / width] * width + at % width];
}

// The loss of each row, and its gradient.
KERNEL cross_entropy(float* losses, float* slopes, const float* logits, const Index* classes,
                     Count rows, Count width) {
    THREAD_FOR(row, rows);
    const float* own = logits + row * width;
    float top = own[0], sum = 0.0f;
    for (Count at = 1; at < width; at++) top = fmaxf(top, own[at]);
    for (Count at = 0; at < width; at++) sum += expf(own[at] - top);
    const float normaliser = top + logf(sum);
    losses[row] = normaliser - own[classes[row]];
    for (Count at = 0; at < width; at++) {
        slopes[row * width + at] = expf(own[at] - normaliser) - (at == classes[row] ? 1.0f : 0.0f);
    }
}

// Each of `count` weights over their sum, and then 1 over their sum.
KERNEL fusion_shares(float* shares, const float* weights, Count count) {
    THREAD_FOR(at, count + 1);
    float sum = 0.0f;
    for (Count other = 0; other < count; other++) sum += weights[other];
    shares[at] = (at < count ? weights[at] : 1.0f) / sum;
}

KERNEL adam(float* values, float* means, float* variances, const float* gradient, float scale,
            float decay, float rate, float widening, float mean_memory, float variance_memory,
            float epsilon, Count count) {
    THREAD_FOR(at, count);
    const float slope = scale * gradient[at] + decay * values[at];
    const float mean = mean_memory * means[at] + (1.0f - mean_memory) * slope;
    const float variance = variance_memory * variances[at] + (1.0f - variance_memory) * slope * slope;
    means[at] = mean;
    variances[at] = variance;
    values[at] -= rate * mean / (widening * sqrtf(variance) + epsilon);
}
