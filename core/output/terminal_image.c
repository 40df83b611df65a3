#include "output/terminal_image.h"

#include "base/descriptor.h"
#include "base/math.h"
#include "base/memory.h"
#include "base/shared_library.h"
#include "base/sonames.h"
#include "output/terminal_query.h"

#include <chafa.h>
#include <errno.h>
#include <string.h>
#include <unistd.h>

// clang-format off
#define CHAFA_FUNCTIONS(X) \
    X(chafa_term_db_get_default) X(chafa_term_db_detect) X(chafa_term_db_get_fallback_info) \
    X(chafa_term_info_have_seq) X(chafa_term_info_supplement) X(chafa_term_info_unref) \
    X(chafa_symbol_map_new) X(chafa_symbol_map_add_by_tags) X(chafa_symbol_map_unref) \
    X(chafa_canvas_config_new) X(chafa_canvas_config_set_geometry) X(chafa_canvas_config_set_cell_geometry) \
    X(chafa_canvas_config_set_canvas_mode) X(chafa_canvas_config_set_pixel_mode) \
    X(chafa_canvas_config_set_symbol_map) X(chafa_canvas_config_set_preprocessing_enabled) \
    X(chafa_canvas_config_set_optimizations) X(chafa_canvas_config_unref) X(chafa_calc_canvas_geometry) \
    X(chafa_canvas_new) X(chafa_canvas_draw_all_pixels) X(chafa_canvas_print) X(chafa_canvas_unref) \
    X(g_string_free)
// clang-format on

typedef struct Chafa {
    CHAFA_FUNCTIONS(DECLARE_FUNCTION_POINTER)
} Chafa;

static const SharedLibrary CHAFA_LIBRARY = {
    CHAFA_SONAME, "terminal previews", (const char *const[]){CHAFA_FUNCTIONS(QUOTE_FUNCTION_NAME) nullptr}};

// The command line above the image and the prompt below it remain visible.
constexpr int RESERVED_ROW_COUNT = 2;

struct TinctTerminal {
    Chafa chafa;
    int descriptor;
    TerminalCapabilities capabilities;
    ChafaTermInfo *control_sequences;
    ChafaCanvasMode color_mode;
};

// The color depth of characters is derived from the environment variables TERM and COLORTERM.
static ChafaCanvasMode select_color_mode(const TinctTerminal *terminal) {
    const Chafa *chafa = &terminal->chafa;
    if (terminal->capabilities.protocol != GRAPHICS_NONE ||
        chafa->chafa_term_info_have_seq(terminal->control_sequences, CHAFA_TERM_SEQ_SET_COLOR_FGBG_DIRECT))
        return CHAFA_CANVAS_MODE_TRUECOLOR;
    return chafa->chafa_term_info_have_seq(terminal->control_sequences, CHAFA_TERM_SEQ_SET_COLOR_FGBG_256)
               ? CHAFA_CANVAS_MODE_INDEXED_240
               : CHAFA_CANVAS_MODE_INDEXED_16;
}

TinctTerminal *terminal_create(int descriptor, TinctError *error) {
    Chafa chafa;
    if (!shared_library_load(&CHAFA_LIBRARY, &chafa, (SourceLocation){}, error))
        return nullptr;
    TinctTerminal *terminal = malloc(sizeof *terminal);
    if (!terminal) {
        set_memory_error(error);
        return nullptr;
    }
    ChafaTermDb *database = chafa.chafa_term_db_get_default();
    *terminal = (TinctTerminal){chafa, descriptor, terminal_query_capabilities(descriptor),
                                .control_sequences = chafa.chafa_term_db_detect(database, environ)};
    terminal->color_mode = select_color_mode(terminal);
    ChafaTermInfo *fallback_sequences = chafa.chafa_term_db_get_fallback_info(database);
    chafa.chafa_term_info_supplement(terminal->control_sequences, fallback_sequences);
    chafa.chafa_term_info_unref(fallback_sequences);
    return terminal;
}

void terminal_destroy(TinctTerminal *terminal) {
    if (terminal)
        terminal->chafa.chafa_term_info_unref(terminal->control_sequences);
    free(terminal);
}

// A graphics protocol does not upscale `image`.
static void set_canvas_geometry(const TinctTerminal *terminal, const Image *image,
                                ChafaCanvasConfig *config) {
    const Chafa *chafa = &terminal->chafa;
    const TerminalCapabilities *capabilities = &terminal->capabilities;
    int column_count = capabilities->column_count;
    int row_count = MAX(capabilities->row_count - RESERVED_ROW_COUNT, 1);
    if (capabilities->protocol != GRAPHICS_NONE)
        row_count =
            MIN(row_count, (image->height + capabilities->cell_height - 1) / capabilities->cell_height);
    chafa->chafa_calc_canvas_geometry(image->width, image->height, &column_count, &row_count,
                                      (float)capabilities->cell_width / (float)capabilities->cell_height,
                                      true, false);
    chafa->chafa_canvas_config_set_geometry(config, MAX(column_count, 1), MAX(row_count, 1));
    chafa->chafa_canvas_config_set_cell_geometry(config, capabilities->cell_width, capabilities->cell_height);
}

static ChafaCanvas *create_canvas(const TinctTerminal *terminal, const Image *image) {
    static const ChafaPixelMode PIXEL_MODES[] = {[GRAPHICS_NONE] = CHAFA_PIXEL_MODE_SYMBOLS,
                                                 [GRAPHICS_SIXEL] = CHAFA_PIXEL_MODE_SIXELS,
                                                 [GRAPHICS_KITTY] = CHAFA_PIXEL_MODE_KITTY};
    const Chafa *chafa = &terminal->chafa;
    ChafaSymbolMap *symbol_map = chafa->chafa_symbol_map_new();
    chafa->chafa_symbol_map_add_by_tags(symbol_map, CHAFA_SYMBOL_TAG_VHALF);
    chafa->chafa_symbol_map_add_by_tags(symbol_map, CHAFA_SYMBOL_TAG_SPACE);
    ChafaCanvasConfig *config = chafa->chafa_canvas_config_new();
    set_canvas_geometry(terminal, image, config);
    chafa->chafa_canvas_config_set_symbol_map(config, symbol_map);
    chafa->chafa_canvas_config_set_canvas_mode(config, terminal->color_mode);
    chafa->chafa_canvas_config_set_pixel_mode(config, PIXEL_MODES[terminal->capabilities.protocol]);
    chafa->chafa_canvas_config_set_preprocessing_enabled(config, false);
    // Not every terminal has the sequence that repeats a character.
    chafa->chafa_canvas_config_set_optimizations(config, CHAFA_OPTIMIZATION_REUSE_ATTRIBUTES);
    ChafaCanvas *canvas = chafa->chafa_canvas_new(config);
    chafa->chafa_canvas_config_unref(config);
    chafa->chafa_symbol_map_unref(symbol_map);
    return canvas;
}

bool terminal_write_image(const TinctTerminal *terminal, const Image *image, TinctError *error) {
    const Chafa *chafa = &terminal->chafa;
    ChafaCanvas *canvas = create_canvas(terminal, image);
    chafa->chafa_canvas_draw_all_pixels(canvas, CHAFA_PIXEL_RGBA8_UNASSOCIATED, image->pixels, image->width,
                                        image->height, 4 * image->width);
    GString *text = chafa->chafa_canvas_print(canvas, terminal->control_sequences);
    const bool has_succeeded =
        (descriptor_write_all(terminal->descriptor, text->str, text->len) &&
         descriptor_write_all(terminal->descriptor, "\n", 1)) ||
        set_error(error, TINCT_ERROR_IO, "cannot write the preview: %s", strerror(errno));
    (chafa->g_string_free)(text, true);
    chafa->chafa_canvas_unref(canvas);
    return has_succeeded;
}
