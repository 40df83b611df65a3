// Streams the tags of an XML part of a package. Elements in foreign namespaces are skipped with their
// content.
#pragma once

#include "import/3mf/package.h"
#include "import/3mf/tag.h"

static constexpr size_t XML_BLOCK_SIZE = 1 << 20;

typedef bool (*TagHandler)(void *context, const Tag *tag);

// `location` is the source location of the reference to `part_name`.
bool package_read_xml(Package *package, const char *part_name, SourceLocation location, TagHandler handle_tag,
                      void *context);
