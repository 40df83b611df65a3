#include "config/style.h"

#include "base/memory.h"

#include <string.h>

static const uint8_t PRODUCT_INI[] = {
#embed "../../configs/styles/product.ini"
};

static const uint8_t CLAY_INI[] = {
#embed "../../configs/styles/clay.ini"
};

static const uint8_t TECHNICAL_INI[] = {
#embed "../../configs/styles/technical.ini"
};

static const uint8_t BLUEPRINT_INI[] = {
#embed "../../configs/styles/blueprint.ini"
};

static const struct {
    const char *name;
    Bytes text;
} BUILT_IN_STYLES[] = {
    {"product", {PRODUCT_INI, sizeof PRODUCT_INI}},
    {"clay", {CLAY_INI, sizeof CLAY_INI}},
    {"technical", {TECHNICAL_INI, sizeof TECHNICAL_INI}},
    {"blueprint", {BLUEPRINT_INI, sizeof BLUEPRINT_INI}},
};

Bytes find_built_in_style(const char *name) {
    for (size_t i = 0; i < COUNT_OF(BUILT_IN_STYLES); i++)
        if (strcmp(name, BUILT_IN_STYLES[i].name) == 0)
            return BUILT_IN_STYLES[i].text;
    return (Bytes){};
}
