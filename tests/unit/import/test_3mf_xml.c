// XML namespaces in 3MF, and the agreement of the leaf scanner with expat.
#include "import/3mf/leaf_scanner.h"
#include "import/3mf/xml.h"
#include "unit/import/archive_fixture.h"

#include <expat.h>

#define SCHEMA_URI_PREFIX "http://schemas.microsoft.com/3dmanufacturing/"
#define NAMESPACE_DECLARATIONS "xmlns='" SCHEMA_URI_PREFIX "core/2015/02' xmlns:v='urn:vendor'"
#define MODEL_XML(attributes, resources_xml)          \
    "<model " attributes "><resources>" resources_xml \
    "</resources><build><item objectid='1'/></build></model>"
#define OBJECT_XML "<object id='1'>" SQUARE_MESH_XML("", "") "</object>"

static void assert_uncolored_square(const char *model_xml) {
    const Mesh *mesh = load_model_part(model_xml, nullptr);
    assert_only_warning(nullptr);
    assert_int_equal(mesh->index_count, 6);
    assert_null(mesh->submeshes.items[0].material);
    assert_memory_equal(&mesh->bounds, (&(Box){{0, 0, 0}, {1, 1, 0}}), sizeof(Box));
}

static void test_foreign_namespaces_are_ignored(void **) {
    assert_uncolored_square(MODEL_XML(
        NAMESPACE_DECLARATIONS,
        "<object v:id='x' v:pid='7' id='1'>" SQUARE_MESH_XML("v:p1='x'", "v:paint_color='8'") "</object>"));
    assert_uncolored_square(MODEL_XML(NAMESPACE_DECLARATIONS, OBJECT_XML
                                      "<v:settings><v:item/><item/><object id='1'/></v:settings>"));
    assert_uncolored_square(
        MODEL_XML(NAMESPACE_DECLARATIONS,
                  "<object xmlns='urn:other' id='1'><mesh/></object><v:beamlattice/>" OBJECT_XML));
    assert_uncolored_square(MODEL_XML(NAMESPACE_DECLARATIONS,
                                      "<object id='1'><mesh><v:vertex/><v:mesh></v:mesh>" SQUARE_VERTICES
                                      "<triangle v1='0' v2='1' v3='2'/><v:triangle/>"
                                      "<triangle v1='0' v2='2' v3='3'/></mesh></object>"));
    assert_uncolored_square(
        MODEL_XML("xmlns:m='urn:vendor' xmlns:id='urn:vendor'", "<m:colorgroup/>" OBJECT_XML));
    assert_uncolored_square(
        "<model xmlns:p='urn:vendor'><resources>" OBJECT_XML
        "</resources><build><item objectid='1' p:path='/b' p:printable='0'/></build></model>");
}

static void test_any_prefix_selects_supported_namespace(void **) {
    const Mesh *mesh = load_model_part(
        "<c:model xmlns:c='" SCHEMA_URI_PREFIX
        "core/2015/02' xmlns='urn:vendor' xmlns:v='urn:vendor'><c:resources>"
        "<v:colorgroup xmlns:v='" SCHEMA_URI_PREFIX
        "material/2015/02' id='2'><v:color color=' #FF0000 '/></v:colorgroup>"
        "<v:colorgroup id='2'/><object id='1'/><c:object id='1' pid='2' pindex='0'><c:mesh>"
        "<c:vertex x='0' y='0' z='0'/><c:vertex x='1' y='0' z='0'/><c:vertex x='1' y='1' z='0'/>"
        "<c:triangle v1='0' v2='1' v3='2'/></c:mesh></c:object></c:resources>"
        "<c:build><c:item objectid='1'/></c:build></c:model>",
        nullptr);
    assert_color(mesh, 0.7, 0.2, 0.01, 255, 0, 0);
    assert_uncolored_square(MODEL_XML("xmlns='" SCHEMA_URI_PREFIX "2013/01' unit=' inch '", OBJECT_XML));
}

static void test_required_extension_without_visible_effect_is_accepted(void **) {
    assert_uncolored_square(MODEL_XML(
        "xmlns:a='" SCHEMA_URI_PREFIX "trianglesets/2021/07' xmlns:b='" SCHEMA_URI_PREFIX "slice/2015/07' "
        "requiredextensions='a b'",
        "<b:slicestack id='2'><b:vertex x='0'/></b:slicestack>" OBJECT_XML "<a:trianglesets/>"));
    assert_false(try_import(
        write_3mf("a.3mf", MODEL_XML("xmlns:v='urn:a/core/' requiredextensions='v'", OBJECT_XML))));
    assert_int_equal(last_error.code, TINCT_ERROR_UNSUPPORTED);
}

static void test_unsupported_extension_warns_and_is_skipped(void **) {
    load_model_part(MODEL_XML("xmlns:d='http://schemas.3mf.io/3dmanufacturing/displacement/2023/10'",
                              OBJECT_XML
                              "<object id='2'><d:displacementmesh><d:vertex/></d:displacementmesh></object>"),
                    nullptr);
    assert_only_warning("displacement meshes");
}

static void test_namespace_count_is_limited(void **) {
    const char *declarations = "";
    for (int i = 0; i <= MAX_XML_NAMESPACES; i++)
        declarations = format_string("%s xmlns:a%d='urn:a'", declarations, i);
    assert_false(try_import(write_3mf("a.3mf", format_string("<model%s/>", declarations))));
    assert_int_equal(last_error.code, TINCT_ERROR_LIMIT_EXCEEDED);
}

// A hash of each tag's line, local name and attributes.
typedef struct TagDigest {
    Hash hash;
    XML_Parser parser;
} TagDigest;

static void hash_tag(TagDigest *digest, int line, const char *name, const char *const *attributes) {
    hash_append(&digest->hash, &line, sizeof line);
    hash_append(&digest->hash, name, strlen(name) + (attributes != nullptr));
    for (; attributes && *attributes; attributes++)
        hash_append(&digest->hash, *attributes, strlen(*attributes));
}

static bool hash_reader_tag(void *digest, const Tag *tag) {
    hash_tag(digest, tag->location.line, tag->name, tag->attributes);
    return true;
}

static void hash_expat_tag(void *context, const char *name, const char **attributes) {
    TagDigest *digest = context;
    const char *colon = strchr(name, ':');
    hash_tag(digest, (int)XML_GetCurrentLineNumber(digest->parser), colon ? colon + 1 : name, attributes);
}

static void hash_expat_closing_tag(void *context, const char *name) {
    hash_expat_tag(context, name, nullptr);
}

static bool read_tags_with_package(Bytes document, TagDigest *digest) {
    Import import = {.path = "a", .options = &options, .error = &last_error};
    import.bytes = make_archive(&(ArchivePart){"b", document}, 1, false);
    Package package;
    const bool is_read = package_open(&package, &import) &&
                         package_read_xml(&package, "b", (SourceLocation){}, hash_reader_tag, digest);
    package_close(&package);
    import_release(&import);
    return is_read;
}

static void assert_tags_match_expat(const char *text, size_t text_size) {
    TagDigest expected_digest = {.parser = XML_ParserCreate(nullptr)};
    XML_SetUserData(expected_digest.parser, &expected_digest);
    XML_SetElementHandler(expected_digest.parser, hash_expat_tag, hash_expat_closing_tag);
    const bool is_well_formed =
        XML_Parse(expected_digest.parser, text, (int)text_size, true) == XML_STATUS_OK;
    TagDigest actual_digest = {};
    if (read_tags_with_package((Bytes){(const uint8_t *)text, text_size}, &actual_digest) != is_well_formed ||
        !hash_is_equal(actual_digest.hash, expected_digest.hash))
        fail_msg("the tags differ from those of expat for text:\n%.300s", text);
    if (!is_well_formed)
        assert_string_equal(last_error.message,
                            format_string("a/b:%d: the XML is truncated or corrupt (%s)",
                                          (int)XML_GetCurrentLineNumber(expected_digest.parser),
                                          XML_ErrorString(XML_GetErrorCode(expected_digest.parser))));
    XML_ParserFree(expected_digest.parser);
}

static void test_mutated_documents_parse_as_with_expat(void **) {
    static constexpr char document[] = "<a>\r\n <v x='1' y=\"2\"/>\r<v x='3'></v>\n\t<m:t p='' q='>' />"
                                       "<!-- > <v/> --><v/><![CDATA[><v/>]]><v/><?p ><v/>?><v/>\n</a>\n";
    static constexpr char replacement_bytes[] = "\n\r\t <>/&\"'=:x1-\x7f\xc3";
    for (size_t i = 0; i < strlen(document); i++) {
        assert_tags_match_expat(document, i + 1);
        assert_tags_match_expat(format_string("%.*s%s", (int)i, document, document + i + 1),
                                strlen(document) - 1);
        for (size_t k = 0; k < sizeof replacement_bytes; k++) {
            char mutated_document[sizeof document];
            memcpy(mutated_document, document, sizeof document);
            mutated_document[i] = replacement_bytes[k];
            assert_tags_match_expat(mutated_document, strlen(document));
        }
    }
}

static void test_unusual_documents_parse_as_with_expat(void **) {
    const char *const documents[] = {
        "<a/><v/>",
        "<a><v a='' b='' c='' d='' e='' f='' g='' h='' i='' j='' k='' l='' m=''/><v x='&#49;&amp;'/></a>",
        "<?xml version='1.0' encoding='ISO-8859-1'?><a><v x='\xe9'/><v x = '1'/></a>",
        "\xef\xbb\xbf<a><v/>text<v/></a>",
    };
    for (size_t i = 0; i < COUNT_OF(documents); i++)
        assert_tags_match_expat(documents[i], strlen(documents[i]));
    static constexpr char utf16_document[] = "\xfe\xff\0<\0a\0><v/>\0<\0/\0a\0>";
    assert_tags_match_expat(utf16_document, sizeof utf16_document - 1);
}

static void test_block_boundary_in_any_byte_parses_as_with_expat(void **) {
    static constexpr char elements[] = "<v x='1'/>\r\n<v></v>\r\n<v y=\"2\" y=''/></a>";
    for (int offset = 0; offset < (int)sizeof elements; offset++) {
        const char *document =
            format_string("<a><v/>%*s<v/>%s", (int)XML_BLOCK_SIZE - 11 - offset, "", elements);
        assert_tags_match_expat(document, strlen(document));
    }
}

static void test_leaf_scanner_accepts_common_syntax_variants(void **) {
    const char *const syntax_variants[] = {"\r\n  <vertex x=\"-1.5e3\" y='2'/>",
                                           "\n\t<vertex x='-1.5e3' y='2' ></vertex>"};
    for (size_t i = 0; i < COUNT_OF(syntax_variants); i++) {
        char *text = (char *)format_string("%s", syntax_variants[i]);
        LeafElement element;
        assert_ptr_equal(scan_leaf_element(text, &element), text + strlen(syntax_variants[i]));
        assert_int_equal(element.line_break_count, 1);
        assert_string_equal(element.name, "vertex");
        assert_string_equal(element.attributes[1], "-1.5e3");
        assert_null(element.attributes[4]);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_foreign_namespaces_are_ignored),
        cmocka_unit_test(test_any_prefix_selects_supported_namespace),
        cmocka_unit_test(test_required_extension_without_visible_effect_is_accepted),
        cmocka_unit_test(test_unsupported_extension_warns_and_is_skipped),
        cmocka_unit_test(test_namespace_count_is_limited),
        cmocka_unit_test(test_mutated_documents_parse_as_with_expat),
        cmocka_unit_test(test_unusual_documents_parse_as_with_expat),
        cmocka_unit_test(test_block_boundary_in_any_byte_parses_as_with_expat),
        cmocka_unit_test(test_leaf_scanner_accepts_common_syntax_variants),
    };
    return cmocka_run_group_tests(tests, nullptr, release_scene);
}
