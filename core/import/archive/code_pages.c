#include "import/archive/code_pages.h"

#include "base/memory.h"

#include <stdint.h>
#include <string.h>

typedef struct CodePagePair {
    const char *ansi, *oem;
} CodePagePair;

typedef enum NameConversion { UTF8_TO_OEM, ANSI_TO_OEM, ANSI_TO_UTF8, CONVERSION_COUNT } NameConversion;

static const CodePagePair CODE_PAGES[] = {
    {"CP1252", "CP1252"}, {"CP437", "CP437"}, {"CP1252", "CP850"}, {"CP1250", "CP852"}, {"CP1251", "CP866"},
    {"CP932", "CP932"},   {"GBK", "GBK"},     {"CP949", "CP949"},  {"BIG5", "BIG5"},
};
static_assert(COUNT_OF(CODE_PAGES) * CONVERSION_COUNT == ENCODING_VARIANT_COUNT);

static bool is_converter_open(iconv_t converter) {
    return converter && (intptr_t)converter != -1;
}

static bool convert_text(iconv_t *converter, const char *source_encoding, const char *target_encoding,
                         const char *text, char output[PATH_MAX]) {
    if (!*converter)
        *converter = iconv_open(target_encoding, source_encoding);
    char *input = (char *)text;
    size_t input_size = strlen(text) + 1;
    size_t output_capacity = PATH_MAX;
    return is_converter_open(*converter) &&
           iconv(*converter, &input, &input_size, &output, &output_capacity) == 0;
}

bool transcoder_convert_name(NameTranscoder *transcoder, size_t variant_index, const char *name,
                             char output[PATH_MAX]) {
    const CodePagePair *code_page_pair = &CODE_PAGES[variant_index / CONVERSION_COUNT];
    const NameConversion conversion = variant_index % CONVERSION_COUNT;
    iconv_t *converter = &transcoder->converters[variant_index];
    if (conversion == ANSI_TO_UTF8)
        return convert_text(converter, code_page_pair->ansi, "UTF-8", name, output);
    char stored_name[PATH_MAX];
    return convert_text(converter, conversion == UTF8_TO_OEM ? "UTF-8" : code_page_pair->ansi,
                        code_page_pair->oem, name, stored_name) &&
           convert_text(&transcoder->entry_name_decoder, "CP437", "UTF-8", stored_name, output);
}

void transcoder_release(NameTranscoder *transcoder) {
    for (size_t i = 0; i < ENCODING_VARIANT_COUNT; i++)
        if (is_converter_open(transcoder->converters[i]))
            iconv_close(transcoder->converters[i]);
    if (is_converter_open(transcoder->entry_name_decoder))
        iconv_close(transcoder->entry_name_decoder);
}
