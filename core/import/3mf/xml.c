// expat parses the document's structure. Whenever expat's input ends with a complete tag, the following run
// of leaf elements is parsed by the leaf scanner, and omitted from expat's input with its line breaks.
#include "import/3mf/xml.h"

#include "import/3mf/leaf_scanner.h"
#include "import/tokenizer.h"

#include <expat.h>

typedef struct XmlReader {
    XML_Parser parser;
    Import *import;
    Tag tag;
    TagHandler handle_tag;
    void *context;
    NamespaceScope namespaces;
    int depth;
    int skipped_depth; // of the outermost element being skipped, or 0
    bool has_failed;

    bool is_ascii_compatible;
    int64_t input_size, tag_end_offset; // the bytes passed to expat, and the offset after the latest tag
    uint64_t bypassed_line_count;
    size_t min_chunk_size; // of expat's next input; doubles while the leaf scanner accepts no element
} XmlReader;

static void set_line_number(XmlReader *xml, uint64_t expat_line_number) {
    xml->tag.location.line =
        (int)MIN(expat_line_number + xml->bypassed_line_count, (uint64_t)MAX_LINE_NUMBER);
}

static bool has_colon(const char *name) {
    while (*name && *name != ':')
        name++;
    return *name != '\0';
}

static bool scan_attributes(XmlReader *xml, const char *name, const char *const *attributes) {
    xml->tag.has_prefixed_attributes = false;
    for (xml->tag.attribute_count = 0; attributes[0]; attributes += 2, xml->tag.attribute_count++) {
        xml->tag.has_prefixed_attributes |= has_colon(attributes[0]);
        if (attributes[0][0] == 'x' && attributes[0][1] == 'm' &&
            !namespaces_declare(&xml->namespaces, xml->import, attributes, xml->depth, xml->tag.location))
            return false;
    }
    if (xml->depth == 1)
        namespaces_mark_root_supported(&xml->namespaces, name);
    return true;
}

static bool open_element(XmlReader *xml, const char *name, const char *const *attributes) {
    if (++xml->depth > MAX_NESTING_DEPTH)
        return set_limit_error(xml->tag.error, xml->tag.location, "elements nest deeper than the limit of %d",
                               MAX_NESTING_DEPTH);
    if (xml->skipped_depth > 0)
        return true;
    if (!scan_attributes(xml, name, attributes))
        return false;
    const NamespaceKind kind = namespaces_resolve(&xml->namespaces, name, &xml->tag.name);
    xml->tag.attributes = attributes;
    xml->tag.is_unsupported = kind == NAMESPACE_UNSUPPORTED;
    xml->skipped_depth = kind == NAMESPACE_SUPPORTED ? 0 : xml->depth;
    return (xml->skipped_depth > 0 && !xml->tag.is_unsupported) || xml->handle_tag(xml->context, &xml->tag);
}

static bool close_element(XmlReader *xml, const char *local_name) {
    const bool is_skipped = xml->skipped_depth > 0;
    if (xml->skipped_depth == xml->depth)
        xml->skipped_depth = 0;
    namespaces_leave_element(&xml->namespaces, xml->depth--);
    xml->tag.name = local_name;
    xml->tag.attributes = nullptr;
    xml->tag.is_unsupported = false;
    return is_skipped || xml->handle_tag(xml->context, &xml->tag);
}

static void stop_parser(XmlReader *xml) {
    xml->has_failed = true;
    XML_StopParser(xml->parser, XML_FALSE);
}

static void on_tag(void *context, const char *name, const char **attributes) {
    XmlReader *xml = context;
    if (xml->has_failed)
        return;
    set_line_number(xml, XML_GetCurrentLineNumber(xml->parser));
    xml->tag_end_offset = XML_GetCurrentByteIndex(xml->parser) + XML_GetCurrentByteCount(xml->parser);
    const char *colon = strchr(name, ':');
    if (!(attributes ? open_element(xml, name, attributes) : close_element(xml, colon ? colon + 1 : name)))
        stop_parser(xml);
}

static void on_closing_tag(void *context, const char *name) {
    on_tag(context, name, nullptr);
}

// The specification forbids a DOCTYPE, whose entities could expand without bound or reference other files.
static void on_doctype(void *context, const char *, const char *, const char *, int) {
    XmlReader *xml = context;
    set_tag_error(&xml->tag, "3MF does not allow a DOCTYPE");
    stop_parser(xml);
}

static bool parse_chunk(XmlReader *xml, const char *text, size_t byte_count, bool is_final) {
    xml->input_size += (int64_t)byte_count;
    if (XML_Parse(xml->parser, text, (int)byte_count, is_final) == XML_STATUS_OK)
        return true;
    set_line_number(xml, XML_GetCurrentLineNumber(xml->parser));
    const enum XML_Error cause = XML_GetErrorCode(xml->parser);
    if (cause == XML_ERROR_NO_MEMORY)
        return set_memory_error(xml->tag.error);
    return !xml->has_failed &&
           set_tag_error(&xml->tag, "the XML is truncated or corrupt (%s)", XML_ErrorString(cause));
}

// Advances `*cursor` past the consecutive leaf elements.
static bool parse_leaf_run(XmlReader *xml, char **cursor) {
    if (!xml->is_ascii_compatible || xml->depth == 0 || xml->tag_end_offset != xml->input_size)
        return true;
    const uint64_t expat_line_number = XML_GetCurrentLineNumber(xml->parser);
    LeafElement element;
    for (LeafCursor following_text = {}; (following_text.text = scan_leaf_element(*cursor, &element));
         *cursor = following_text.text) {
        xml->min_chunk_size = 0;
        xml->bypassed_line_count += element.line_break_count;
        set_line_number(xml, expat_line_number);
        following_text.line_break_count = 0;
        xml->tag.following_text = has_colon(element.name) ? nullptr : &following_text;
        const bool is_opened = open_element(xml, element.name, element.attributes);
        xml->tag.following_text = nullptr;
        xml->bypassed_line_count += following_text.line_break_count;
        if (!is_opened || !close_element(xml, xml->tag.name))
            return false;
    }
    return true;
}

// `*end` is a null byte.
static bool parse_block(XmlReader *xml, char *cursor, char *end) {
    while (parse_leaf_run(xml, &cursor)) {
        if (cursor == end)
            return true;
        char *search_start = cursor + MIN(xml->min_chunk_size, (size_t)(end - cursor));
        char *closing_bracket = memchr(search_start, '>', (size_t)(end - search_start));
        const size_t byte_count = (size_t)((closing_bracket ? closing_bracket + 1 : end) - cursor);
        xml->min_chunk_size = MIN(2 * xml->min_chunk_size + 1, XML_BLOCK_SIZE);
        if (!parse_chunk(xml, cursor, byte_count, false))
            break;
        cursor += byte_count;
    }
    return false;
}

static bool parse_stream(XmlReader *xml, ZipStream *stream, char *block) {
    XML_SetUserData(xml->parser, xml);
    XML_SetElementHandler(xml->parser, on_tag, on_closing_tag);
    XML_SetStartDoctypeDeclHandler(xml->parser, on_doctype);
    do {
        const size_t byte_count = MIN(stream->unread_size, XML_BLOCK_SIZE);
        if (!zip_stream_read(stream, block, byte_count))
            return false;
        block[byte_count] = '\0';
        // In UTF-16, the first character after the byte order mark has a null byte.
        if (xml->input_size == 0)
            xml->is_ascii_compatible = strnlen(block, 4) == 4;
        if (!parse_block(xml, block, block + byte_count))
            return false;
    } while (stream->unread_size > 0);
    return parse_chunk(xml, "", 0, true);
}

bool package_read_xml(Package *package, const char *part_name, SourceLocation location, TagHandler handle_tag,
                      void *context) {
    TinctError *error = package->import->error;
    const ZipEntry *entry = package_require_part(package, part_name, location);
    ZipStream stream;
    if (!entry || !zip_stream_open(&stream, &package->zip, entry))
        return false;
    XmlReader xml = {.parser = XML_ParserCreate(nullptr),
                     .import = package->import,
                     .tag = {.namespaces = &xml.namespaces,
                             .location = {package_format_part_label(package, part_name), 0},
                             .error = error},
                     .handle_tag = handle_tag,
                     .context = context};
    char *block = allocate_aligned(MIN(entry->size, XML_BLOCK_SIZE) + 1, 1);
    const bool succeeded = xml.parser && block && xml.tag.location.file ? parse_stream(&xml, &stream, block)
                                                                        : set_memory_error(error);
    free(block);
    XML_ParserFree(xml.parser);
    zip_stream_close(&stream);
    return succeeded;
}
