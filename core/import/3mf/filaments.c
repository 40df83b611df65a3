// The slicer's filament colors, and their materials.
#include "import/3mf/slicer.h"

#include <jansson.h>
#include <stdio.h>
#include <string.h>

// The colors of filaments 2 and above, in a project that assigns filaments but stores no colors.
static const char *const FALLBACK_COLORS[] = {"#D55E00", "#0072B2", "#009E73", "#F0E442",
                                              "#CC79A7", "#56B4E9", "#E69F00"};

static bool ensure_filaments(SlicerProject *project) {
    if (!project->filaments)
        project->filaments = arena_allocate(&project->import->arena, MAX_FILAMENTS + 1, sizeof(Filament));
    return project->filaments || set_memory_error(project->import->error);
}

// Leaves filament `filament_number` unchanged unless `text` starts with a color, which may be quoted.
static void set_filament_color(SlicerProject *project, size_t filament_number, const char *text) {
    if (filament_number > MAX_FILAMENTS ||
        !parse_hex_color(text + strspn(text, " \""), &project->filaments[filament_number].property))
        return;
    project->filaments[filament_number].has_color = true;
    project->filament_count = MAX(project->filament_count, (uint32_t)filament_number);
}

// `color_list` is separated by semicolons, and ends at a line break.
static void read_color_list(SlicerProject *project, const char *color_list) {
    for (size_t filament_number = 1; color_list; filament_number++) {
        set_filament_color(project, filament_number, color_list);
        color_list += strcspn(color_list, ";\r\n");
        color_list = *color_list == ';' ? color_list + 1 : nullptr;
    }
}

// Lines have the form "; key = value". An extruder's color, if set, overrides the filament's color.
static void read_prusa_palette(SlicerProject *project, const char *text) {
    static const char *const prefixes[] = {"; filament_colour =", "; extruder_colour ="};
    for (size_t i = 0; i < COUNT_OF(prefixes); i++)
        for (const char *match = text; (match = strstr(match, prefixes[i])); match++)
            if (match == text || match[-1] == '\n')
                read_color_list(project, match + strlen(prefixes[i]));
}

static bool read_bambu_palette(SlicerProject *project, const ZipEntry *entry, Bytes bytes) {
    json_error_t json_error;
    json_t *settings = json_loadb((const char *)bytes.data, bytes.size, 0, &json_error);
    if (!settings)
        return set_input_error(project->import->error, import_get_location(project->import),
                               "line %d of '%.200s' is not valid JSON (%s)", json_error.line, entry->name,
                               json_error.text);
    const json_t *colors = json_object_get(settings, "filament_colour");
    read_color_list(project, json_string_value(colors));
    for (size_t i = 0; i < json_array_size(colors); i++)
        if (json_is_string(json_array_get(colors, i)))
            set_filament_color(project, i + 1, json_string_value(json_array_get(colors, i)));
    json_decref(settings);
    return true;
}

bool slicer_read_palette(SlicerProject *project, Package *package) {
    const ZipEntry *bambu_entry = string_map_find(&package->parts, "metadata/project_settings.config");
    const ZipEntry *entry =
        bambu_entry ? bambu_entry : string_map_find(&package->parts, "metadata/slic3r_pe.config");
    if (!entry)
        return true;
    Bytes bytes = {};
    bool succeeded = ensure_filaments(project) && zip_reader_extract(&package->zip, entry, &bytes);
    if (succeeded && bambu_entry)
        succeeded = read_bambu_palette(project, entry, bytes);
    else if (succeeded)
        read_prusa_palette(project, (const char *)bytes.data);
    file_release(&bytes);
    return succeeded;
}

static bool add_filament_material(SlicerProject *project, uint32_t filament_number) {
    Import *import = project->import;
    Filament *filament = &project->filaments[filament_number];
    if (!filament->has_color) {
        if (!import_warn_once(import, "filament color", import_get_location(import),
                              "the file has no color for filament %u, so an arbitrary one is used",
                              filament_number))
            return false;
        parse_hex_color(FALLBACK_COLORS[(filament_number - 2) % COUNT_OF(FALLBACK_COLORS)],
                        &filament->property);
    }
    char name[24];
    snprintf(name, sizeof name, "filament%u", filament_number);
    filament->property.material =
        add_solid_material(import, name, &filament->property, import_get_location(import));
    return filament->property.material != nullptr;
}

// As in the slicers, a `filament` greater than the palette size selects the first filament.
bool slicer_get_material(SlicerProject *project, uint32_t filament, Material **material) {
    const uint32_t max_filament_number =
        project->filament_count > 0 ? project->filament_count : MAX_FILAMENTS;
    const uint32_t filament_number = filament > max_filament_number ? 1 : MAX(filament, 1);
    *material = nullptr;
    if (filament_number == 1 && !(project->filaments && project->filaments[1].has_color))
        return true;
    if (!ensure_filaments(project) || (!project->filaments[filament_number].property.material &&
                                       !add_filament_material(project, filament_number)))
        return false;
    *material = project->filaments[filament_number].property.material;
    return true;
}
