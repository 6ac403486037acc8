// Square images with the channels of a pixel side by side. A batch has under 2^31 values, so these
// kernels can divide in 32 bits, which is several times faster.

// The value at this place in the window of an output pixel, or 0 past the edge.
__device__ inline float seen(const float* maps, int pixel, int row, int column, int channel,
                             int size, int stride, int side, int channels) {
    const int out_side = (side + stride - 1) / stride, image = pixel / (out_side * out_side);
    const int y = pixel / out_side % out_side * stride + row - size / 2;
    const int x = pixel % out_side * stride + column - size / 2;
    if (y < 0 || y >= side || x < 0 || x >= side) return 0.0f;
    return maps[((image * side + y) * side + x) * channels + channel];
}

// One row for each output pixel, so that a convolution becomes a product.
KERNEL windows(float* out, const float* maps, Count size, Count stride, Count side, Count channels,
               Count count) {
    THREAD_FOR(at, count);
    const int across = (int)size, channel = (int)at % (int)channels, cell = (int)at / (int)channels;
    out[at] = seen(maps, cell / (across * across), cell / across % across, cell % across, channel,
                   across, (int)stride, (int)side, (int)channels);
}

// The largest of each 3 x 3 pixels, at stride 2. No value is negative, so zeros can pad.
KERNEL pool_largest(float* out, const float* maps, Count side, Count channels, Count count) {
    THREAD_FOR(at, count);
    const int pixel = (int)at / (int)channels, channel = (int)at % (int)channels;
    float largest = 0.0f;
    for (int cell = 0; cell < 9; cell++) {
        const float value = seen(maps, pixel, cell / 3, cell % 3, channel, 3, 2, (int)side, (int)channels);
        largest = fmaxf(largest, value);
    }
    out[at] = largest;
}

KERNEL pool_mean(float* out, const float* maps, Count pixels, Count channels, Count count) {
    THREAD_FOR(at, count);
    const float* first = maps + at / channels * pixels * channels + at % channels;
    float sum = 0.0f;
    for (Count pixel = 0; pixel < pixels; pixel++) sum += first[pixel * channels];
    out[at] = sum / pixels;
}
