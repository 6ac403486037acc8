// Batch normalisation. `statistics` has a row of means, and a row of what standardises each column.

KERNEL column_statistics(float* statistics, const float* sample, float epsilon, Count rows,
                         Count width) {
    WARP_FOR(column, width);
    double sum = 0.0, squares = 0.0;
    for (Count row = lane; row < rows; row += 32) {
        const double value = sample[row * width + column];
        sum += value;
        squares += value * value;
    }
    const double mean = warp_sum(sum) / rows, mean_square = warp_sum(squares) / rows;
    if (lane > 0) return;
    statistics[column] = (float)mean;
    statistics[width + column] = 1.0f / sqrtf(fmaxf((float)(mean_square - mean * mean), 0.0f) + epsilon);
}

KERNEL standardise(float* out, const float* input, const float* statistics, Count count,
                   Count width) {
    THREAD_FOR(at, count);
    out[at] = (input[at] - statistics[at % width]) * statistics[width + at % width];
}
