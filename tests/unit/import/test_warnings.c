// Data that affects the appearance but is ignored or approximated causes exactly one warning.
#include "support/archive.h"
#include "unit/import/fixture.h"

#include <string.h>

#define TRIANGLE_OBJ "v 0 0 0\nv 1 0 0\nv 0 1 0\nf 1 2 3\n"
#define RGB_PROPERTIES "property uchar red\nproperty uchar green\nproperty uchar blue\n"

typedef struct WarningCase {
    const char *input;
    const char *expected_warning; // nullptr for no warning
} WarningCase;

// Returns an uncompressed, 32-bit TGA image of translucent gray.
static Bytes get_translucent_image(void) {
    static constexpr uint8_t tga_bytes[18 + 3 * 4] = {[2] = 2, [12] = 3, [14] = 1, [16] = 32, 8,
                                                      9,       9,        9,        128};
    return (Bytes){tga_bytes, sizeof tga_bytes};
}

static int create_images(void **) {
    write_sample_image("a.png");
    write_temporary_file("alpha.tga", get_translucent_image().data, get_translucent_image().size);
    write_temporary_text("a.hdr", "#?RADIANCE\nFORMAT=32-bit_rle_rgbe\n\n-Y 1 +X 1\n\x80\x80\x80\x80");
    return 0;
}

static const WarningCase MTL_CASES[] = {
    {"Ka 1 1 1\nKd 0.8 0.8 0.8\nKs 0.5 0.5 0.5\nKe 0 0 0\nNs 250\nNi 1.45\nd 1\nillum 2", nullptr},
    {"Pr 0.5\nPm 1\nPs 0\nPc 0\nPcr 0.03\naniso 0\nanisor 0\nillum 3", nullptr},
    {"illum 4\nTf 1.00 1.00 1.00\nNi 1.00\nmap_aat on", nullptr},
    {"d 0.5\nTr 0.5\nTf 0.5 0.5 0.5\nmap_Ka a.png\nmap_Kd -bm 1 -mm 0 1 a.png", nullptr},
    {"Ni none\nTf none\nPs none\nKs 1 0 0\nillum 1", nullptr},
    {"map_Ks a.png", "the map_Ks texture is ignored"},
    {"map_Ns a.png", "the map_Ns texture is ignored"},
    {"disp a.png", "the disp texture is ignored"},
    {"decal a.png", "the decal texture is ignored"},
    {"refl -type sphere a.png", "the refl texture is ignored"},
    {"map_Ka a.png", "the map_Ka texture is ignored"},
    {"bump a.png", "a bump map is ignored"},
    {"Ks 1 0.8 0.2", "the hue of Ks"},
    {"illum 0", "illum 0"},
    {"illum 3", "mirror reflection"},
    {"illum 7\nKs 0\nNi 1.5", "refraction (Ni)"},
    {"illum 10", "illum 10"},
    {"Tf 0.2 1 0.2", "Tf (transmission filter)"},
    {"Tf 0.5", "Tf (transmission filter)"},
    {"Ps 1", "Ps (sheen)"},
    {"Pc 1", "Pc (clearcoat)"},
    {"aniso 0.5", "aniso (anisotropy)"},
    {"Kd spectral gold.rfl", "a spectral color"},
    {"Kd xyz 0.3 0.2 0.1", "CIE XYZ"},
    {"d -halo 0.5", "-halo"},
    {"norm -mm 0.2 1 a.png", "-mm"},
    {"map_Kd -t 1 1 a.png", "-t (turbulence)"},
    {"map_d -imfchan z a.png", "-imfchan"},
    {"map_Kd a.png\nmap_d -clamp on a.png", "the options of map_Kd and map_d differ"},
    {"map_Kd a.png\nmap_d alpha.tga", nullptr},
    {"map_Pr a.png\nmap_Pm -s 3.1416 a.png", "the options of map_Pr and map_Pm differ"},
    {"map_d a.hdr", "map_d is ignored"},
    {"map_Pr a.hdr", "an HDR image is ignored"},
    {"map_Kd missing.png", "'missing.png' is missing"},
    {"newmtl a\nKd 1 0 0", "second definition"},
};

static void test_mtl_feature_warns_once_per_model(void **) {
    for (size_t i = 0; i < COUNT_OF(MTL_CASES); i++) {
        const char *statements = MTL_CASES[i].input;
        write_temporary_text("a.mtl", format_string("newmtl a\n%s\nnewmtl b\n%s\n", statements, statements));
        load_text("a.obj", "mtllib a.mtl\nusemtl a\n" TRIANGLE_OBJ "usemtl b\nf 1 2 3\nusemtl a\nf 1 2 3\n");
        assert_only_warning(MTL_CASES[i].expected_warning);
    }
}

static void test_unused_material_does_not_warn(void **) {
    write_temporary_text("a.mtl", "newmtl a\nmap_Ks a.png\nnewmtl b\n");
    load_text("a.obj", "mtllib a.mtl\nusemtl a\nusemtl b\n" TRIANGLE_OBJ "usemtl a\n");
    assert_only_warning(nullptr);
    options.reporter.is_strict = true;
    assert_contains(get_import_error("a.obj", "mtllib a.mtl\n" TRIANGLE_OBJ),
                    "a.mtl:2: material 'a': the map_Ks");
    options.reporter.is_strict = false;
    assert_int_equal(last_error.code, TINCT_ERROR_STRICT_WARNING);
}

static void test_obj_statement_warns_once(void **) {
    static const WarningCase cases[] = {
        {"usemap off\nbevel off\nlod 1\n# MRGB is not used\ng a", nullptr},
        {"#MRGB ffdc1e", "ZBrush vertex colors"},
        {"usemap wood", "'usemap' is ignored"},
        {"cstype bspline\ndeg 3\nend", "free-form"},
        {"call other.obj", "'call' is ignored"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        load_text("a.obj", format_string("%s\n" TRIANGLE_OBJ "%s\n", cases[i].input, cases[i].input));
        assert_only_warning(cases[i].expected_warning);
    }
}

static void load_binary_stl(const char *header, uint16_t first_attribute, uint16_t second_attribute) {
    uint8_t stl_bytes[84 + 2 * 50] = {[80] = 2};
    stpcpy((char *)stl_bytes, header);
    for (size_t i = 0; i < 2; i++) {
        memcpy(stl_bytes + 84 + 50 * i + 12, (float[]){0, 0, (float)i, 1, 0, 0, 0, 1, 0}, sizeof(float[9]));
        memcpy(stl_bytes + 84 + 50 * i + 48, i == 0 ? &first_attribute : &second_attribute, 2);
    }
    load_file(write_temporary_file("a.stl", stl_bytes, sizeof stl_bytes));
}

static void test_ignored_stl_color_warns_once(void **) {
    load_binary_stl("COLOR=\xa0\xa0\xa0\xff", 0x8000, 0x8000);
    assert_only_warning(nullptr);
    load_binary_stl("", 0x801f, 0xfc00);
    assert_only_warning(nullptr);
    load_binary_stl("COLOR=\xff\x10\x10\xff", 0x8000, 0x8000);
    assert_only_warning(nullptr);
    load_binary_stl("", 0x001f, 0x7c00);
    assert_only_warning("the facet colors are ignored");
    const char *stl_text =
        "solid\ncolor 1 0 0\nfacet\nouter loop vertex 0 0 0 vertex 1 0 0 vertex 0 1 0 endloop "
        "endfacet\nendsolid\n";
    load_text("a.stl", format_string("%s%s", stl_text, stl_text));
    assert_only_warning("a.stl:2: the color of a solid is ignored");
}

#define FACE_ELEMENT "element face 2\nproperty list uchar int vertex_indices\n"
#define TEXTURE_COMMENT "comment TextureFile a.png\n"
#define VERTEX_DATA "end_header\n0 0\n1 0\n0 1\n"

static void test_ignored_ply_data_warns_once(void **) {
    static const WarningCase cases[] = {
        {"property float confidence\nelement material 0\nend_header\n0 0 1\n1 0 1\n0 1 1", nullptr},
        {"property float f_dc_0\nend_header\n0 0 1\n1 0 1\n0 1 1", "Gaussian splats"},
        {"property float radius\nend_header\n0 0 1\n1 0 1\n0 1 1", "the property 'radius'"},
        {"property uchar red\nend_header\n0 0 1\n1 0 1\n0 1 1", "unless they have red, green and blue"},
        {"element material 1\nproperty uchar ambient_red\n" VERTEX_DATA "9", "the element 'material'"},
        {TEXTURE_COMMENT VERTEX_DATA, "TextureFile is ignored"},
        {FACE_ELEMENT VERTEX_DATA "3 0 1 2\n2 0 1", "fewer than three vertices"},
        {FACE_ELEMENT "element edge 2\nproperty int vertex1\nproperty int vertex2\n" VERTEX_DATA
                      "3 0 1 2\n3 0 1 2\n0 1\n1 2",
         "the edges are ignored"},
        {RGB_PROPERTIES FACE_ELEMENT RGB_PROPERTIES
         "end_header\n0 0 9 9 9\n1 0 0 0 0\n0 1 0 0 0\n3 0 1 2 7 7 7\n3 0 1 2 7 7 7",
         nullptr},
        {RGB_PROPERTIES FACE_ELEMENT RGB_PROPERTIES
         "end_header\n0 0 9 9 9\n1 0 0 0 0\n0 1 0 0 0\n3 0 1 2 7 7 7\n3 0 1 2 7 8 7",
         "the face colors"},
        {TEXTURE_COMMENT FACE_ELEMENT "property list uchar float texcoord\n" VERTEX_DATA
                                      "3 0 1 2 2 0 0\n3 0 1 2 2 0 0",
         "texcoord"},
        {TEXTURE_COMMENT FACE_ELEMENT
         "property list uchar float texcoord\nproperty int texnumber\n" VERTEX_DATA
         "3 0 1 2 0 1\n3 0 1 2 0 1",
         "texnumber"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        load_text("a.ply", format_string("ply\nformat ascii 1.0\nelement vertex 3\nproperty float x\n"
                                         "property float y\n%s\n",
                                         cases[i].input));
        assert_only_warning(cases[i].expected_warning);
    }
}

typedef struct PackageCase {
    const char *expected_warning;
    const char *resources, *triangle_attributes, *mesh_children, *item_attributes;
    const char *part_name, *part_text;
} PackageCase;

static const char *get_text_or_empty(const char *text) {
    return text ? text : "";
}

// Group 2 has two colors, group 4 is an opaque, untiled texture, and group 6 is a translucent texture.
static void load_package(const PackageCase *package_case) {
    const char *triangle_xml = format_string("<triangle v1='0' v2='1' v3='2' %s/>",
                                             get_text_or_empty(package_case->triangle_attributes));
    const char *model_xml = format_string(
        "<model><resources><colorgroup id='2'><color color='#ff0000'/><color color='#0000ff'/></colorgroup>"
        "<texture2d id='3' path='/a.png' tilestyleu='none'/><texture2dgroup id='4' texid='3'>"
        "<tex2coord u='1' v='2'/><tex2coord u='2' v='1'/></texture2dgroup><texture2d id='5' "
        "path='/alpha.tga'/>"
        "<texture2dgroup id='6' texid='5'><tex2coord u='0' v='0'/></texture2dgroup>%s<object id='1'><mesh>"
        "<vertex x='0' y='0' z='0'/><vertex x='1' y='0' z='0'/><vertex x='0' y='1' "
        "z='0'/>%s%s%s</mesh></object>"
        "</resources><build><item objectid='1' %s/></build></model>",
        get_text_or_empty(package_case->resources), triangle_xml, triangle_xml,
        get_text_or_empty(package_case->mesh_children), get_text_or_empty(package_case->item_attributes));
    const char *part_text = get_text_or_empty(package_case->part_text);
    ArchivePart parts[] = {{.name = "a.png"},
                           {"alpha.tga", get_translucent_image()},
                           {"3D/3dmodel.model", {(const uint8_t *)model_xml, strlen(model_xml)}},
                           {package_case->part_name, {(const uint8_t *)part_text, strlen(part_text)}}};
    assert_ok(file_read(get_temporary_path("a.png"), &parts[0].bytes, &last_error), last_error);
    Bytes archive = make_archive(parts, package_case->part_name ? 4 : 3, false);
    load_file(write_temporary_file("a.3mf", archive.data, archive.size));
    file_release(&archive);
    file_release(&parts[0].bytes);
}

#define MULTIPROPERTIES_XML(attributes) \
    "<multiproperties id='7' " attributes "><multi pindices='0 0'/></multiproperties>"

static void test_ignored_3mf_data_warns_once(void **) {
    static const PackageCase cases[] = {
        {nullptr, MULTIPROPERTIES_XML("pids='2 6'"), "pid='4' p1='0' paint_color=''",
         .item_attributes = "printable='1'"},
        {nullptr, .part_name = "Metadata/Slic3r_PE_model.config", .part_text = "<config/>"},
        {nullptr, MULTIPROPERTIES_XML("pids='2 6' blendmethods='multiply'"),
         .triangle_attributes = "pid='7' p1='0'"},
        {nullptr, .triangle_attributes = "pid='2' p1='0' p2='1' p3='0'"},
        {nullptr, .triangle_attributes = "pid='4' p1='1'"},
        {nullptr, MULTIPROPERTIES_XML("pids='2 6'"), .triangle_attributes = "pid='7' p1='0'"},
        {nullptr, MULTIPROPERTIES_XML("pids='4 6' blendmethods='multiply'"),
         .triangle_attributes = "pid='7' p1='0'"},
        {nullptr, MULTIPROPERTIES_XML("pids='4 2'"), .triangle_attributes = "pid='7' p1='0'"},
        {"metallic display properties", .resources = "<m:pbmetallicdisplayproperties id='8'/>"},
        {"beam lattices", .mesh_children = "<b:beamlattice/>"},
        {"no color for filament 2", .triangle_attributes = "paint_color='8'"},
        {"no color for filament 2", .triangle_attributes = "slic3rpe:mmu_segmentation='8'"},
        {"not printable", .item_attributes = "printable='0'"},
        {"not valid JSON", .part_name = "Metadata/project_settings.config",
         .part_text = "\"filament_colour\""},
        {"not subtracted", .part_name = "Metadata/model_settings.config",
         .part_text = "<config><object id='1'><part id='2' subtype='negative_part'/></object></config>"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        load_package(&cases[i]);
        assert_only_warning(cases[i].expected_warning);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_mtl_feature_warns_once_per_model),
        cmocka_unit_test(test_unused_material_does_not_warn),
        cmocka_unit_test(test_obj_statement_warns_once),
        cmocka_unit_test(test_ignored_stl_color_warns_once),
        cmocka_unit_test(test_ignored_ply_data_warns_once),
        cmocka_unit_test(test_ignored_3mf_data_warns_once),
    };
    return cmocka_run_group_tests(tests, create_images, release_scene);
}
