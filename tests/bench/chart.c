#include "bench/chart.h"

#include "bench/bench.h"

#include <math.h>
#include <string.h>

enum {
    CHART_WIDTH = 760,
    LEFT_MARGIN = 130,
    RIGHT_MARGIN = 50,
    TOP_MARGIN = 66,
    BOTTOM_MARGIN = 34,
    BAR_HEIGHT = 12,
    GROUP_GAP = 8
};

static const char *get_bar_color(int sample_count) {
    return sample_count == 1 ? "#2a6fb0" : "#e8903a";
}

static bool is_first_of_scene(const FrameResult *results, size_t index) {
    return index == 0 || strcmp(results[index].name, results[index - 1].name) != 0;
}

static void write_heading(FILE *svg, int height, const char *title) {
    fprintf(svg,
            "<svg xmlns='http://www.w3.org/2000/svg' width='%d' height='%d' font-family='sans-serif' "
            "font-size='12' fill='#222'>\n<rect width='100%%' height='100%%' fill='#fff'/>\n"
            "<text x='%d' y='24' font-size='15' font-weight='bold'>%s</text>\n",
            CHART_WIDTH, height, LEFT_MARGIN, title);
    for (int sample_count = 1; sample_count <= 4; sample_count += 3) {
        const int x = LEFT_MARGIN + 30 * (sample_count - 1);
        fprintf(svg, "<rect x='%d' y='38' width='12' height='12' fill='%s'/><text x='%d' y='48'>%s</text>\n",
                x, get_bar_color(sample_count), x + 17, sample_count == 1 ? "1 sample" : "4 samples");
    }
}

static void write_tick(FILE *svg, int speedup, double pixels_per_unit, int bottom_y) {
    const double x = LEFT_MARGIN + speedup * pixels_per_unit;
    fprintf(svg, "<path d='M%.1f %dV%d' stroke='%s'/><text x='%.1f' y='%d' text-anchor='middle'>%d×</text>\n",
            x, TOP_MARGIN, bottom_y, speedup == 1 ? "#444" : "#ddd", x, bottom_y + 18, speedup);
}

static void write_bars(FILE *svg, const FrameResult *results, size_t result_count, double pixels_per_unit) {
    int y = TOP_MARGIN;
    for (size_t i = 0; i < result_count; i++, y += BAR_HEIGHT) {
        if (is_first_of_scene(results, i)) {
            y += GROUP_GAP;
            const bool has_two_bars = i + 1 < result_count && !is_first_of_scene(results, i + 1);
            fprintf(svg, "<text x='%d' y='%d' text-anchor='end'>%s</text>\n", LEFT_MARGIN - 8,
                    y + (has_two_bars ? 16 : 10), results[i].name);
        }
        const double bar_length = results[i].speedup * pixels_per_unit;
        fprintf(svg,
                "<rect x='%d' y='%d' width='%.1f' height='%d' fill='%s'/>"
                "<text x='%.1f' y='%d' font-size='10'>%.1f</text>\n",
                LEFT_MARGIN, y, bar_length, BAR_HEIGHT - 1, get_bar_color(results[i].sample_count),
                LEFT_MARGIN + bar_length + 4, y + 9, results[i].speedup);
    }
}

void chart_write(const char *path, const FrameResult *results, size_t result_count, const char *title) {
    double max_speedup = 1;
    int bottom_y = TOP_MARGIN + GROUP_GAP;
    for (size_t i = 0; i < result_count; i++) {
        max_speedup = fmax(max_speedup, results[i].speedup);
        bottom_y += BAR_HEIGHT + GROUP_GAP * is_first_of_scene(results, i);
    }
    const double pixels_per_unit = (CHART_WIDTH - LEFT_MARGIN - RIGHT_MARGIN) / max_speedup;
    const int tick_step = 5 * (int)ceil(max_speedup / 50);
    FILE *svg = create_file_or_exit(path);
    write_heading(svg, bottom_y + BOTTOM_MARGIN, title);
    for (int speedup = tick_step; speedup <= max_speedup; speedup += tick_step)
        write_tick(svg, speedup, pixels_per_unit, bottom_y);
    write_bars(svg, results, result_count, pixels_per_unit);
    write_tick(svg, 1, pixels_per_unit, bottom_y);
    fputs("</svg>\n", svg);
    close_or_exit(svg);
}
