// A plugin author's workflow with an installed Tinct: the template, and the tutorial verbatim.
#include "image/image.h"
#include "support/support.h"

#include <stdlib.h>
#include <string.h>

// Converts a Markdown page to a script: sh blocks run, except for the viewer, and blocks with file=NAME are
// saved.
static const char EXTRACT_SCRIPT[] =
    "/^```sh/ { block_type = 1; next }\n"
    "/^```.* file=/ { sub(/.*file=/, \"\"); print \"cat >\" $0 \" <<'END'\"; block_type = 2; next }\n"
    "/^```/ { if (block_type == 2) print \"END\"; block_type = 0 }\n"
    "block_type && !/^tinct view/\n";

// Runs `command`, which must succeed, with only the temporary installation prefix on its search paths.
static const char *run_installed_command(const char *command) {
    const CommandResult command_result =
        run_command("unset TINCT_PLUGIN_PATH; export PKG_CONFIG_SYSROOT_DIR=\"$PWD/root\" "
                    "PKG_CONFIG_ALLOW_SYSTEM_CFLAGS=1\n"
                    "export PKG_CONFIG_PATH=\"$(dirname \"$(find \"$PWD/root\" -name tinct.pc)\")\"\n"
                    "PATH=\"$(dirname \"$(find \"$PWD/root\" -path '*/bin/tinct')\"):$PATH\"; set -e\n%s",
                    command);
    if (command_result.exit_status != 0)
        fail_msg("%s\n%s%s", command, command_result.standard_output, command_result.standard_error);
    return command_result.standard_output;
}

static int install_to_temporary_prefix(void **) {
    return run_command("meson install --no-rebuild --quiet -C '%s' --destdir \"$PWD/root\"", BUILD_DIR)
        .exit_status;
}

// Returns the fraction of the pixels of `image_name` in which `channel` exceeds red by more than 20.
static double measure_hue_fraction(const char *image_name, int channel) {
    TinctError error;
    Image *image = image_load(get_temporary_path(image_name), &error);
    assert_ok(image, error);
    const uint8_t *pixels = image->pixels;
    const int pixel_count = image->width * image->height;
    int matching_pixel_count = 0;
    for (int i = 0; i < pixel_count; i++)
        matching_pixel_count += pixels[4 * i + channel] > pixels[4 * i] + 20;
    image_destroy(image);
    return (double)matching_pixel_count / pixel_count;
}

static void test_tutorial_runs_verbatim(void **) {
    write_temporary_text("extract.awk", EXTRACT_SCRIPT);
    const char *output = run_installed_command("awk -f extract.awk '" SOURCE_DIR
                                               "/docs/plugins.md' >tutorial.sh; sh -e tutorial.sh");
    assert_contains(output, "\nstripes.so: passed\n  baseline");
    assert_contains(output, "stone.so: passed");
    assert_contains(output, "tiles.so: passed");
    assert_contains(output, "lava.so: passed");
    assert_contains(output, "heat.so: passed");
    assert_contains(output, "ripple.so: passed");
    assert_in_range(100 * measure_hue_fraction("stripes/stripes.png", 2), 5, 25); // blue stripes
    assert_in_range(1000 * measure_hue_fraction("stripes/vase.png", 1), 5, 250);  // green veins
    // The meson build has variants for the same instruction sets as the shipped plugins.
    assert_string_equal(
        run_installed_command("tinct plugin check stripes/build/stripes.so | awk 'NR > 1 {print $1}'"),
        run_installed_command("tinct plugin check $(find root -name flat.so) | awk 'NR > 1 {print $1}'"));
}

static void test_template_builds_without_warnings(void **) {
    const char *listing = run_installed_command(
        "tinct plugin new My-Ink_2; cd My-Ink_2\n"
        "cc -O2 -Wall -Wextra -Wconversion -Werror -shared -fPIC $(pkg-config --cflags tinct) My-Ink_2.c -o "
        "My-Ink_2.so\n"
        "tinct render My-Ink_2.ini --plugin-dir . --size 32x32; tinct plugin list --plugin-dir .");
    assert_contains(listing, "my-ink_2 (surface)");
    assert_contains(listing, get_temporary_path("root/"));
}

static void test_effect_tutorial_runs_verbatim(void **) {
    write_temporary_text("extract.awk", EXTRACT_SCRIPT);
    assert_contains(run_installed_command("awk -f extract.awk '" SOURCE_DIR
                                          "/docs/effects.md' >effect.sh; sh -e effect.sh"),
                    "haze.so: passed");
}

static void test_chain_templates_pass_check_and_change_image(void **) {
    run_installed_command(
        "for kind in deformer pattern effect; do tinct plugin new $kind --kind $kind\n"
        "cc -O1 -Wall -Wextra -Werror -shared -fPIC $(pkg-config --cflags tinct) $kind/$kind.c -o "
        "$kind/$kind.so\n"
        "tinct plugin check $kind/$kind.so; tinct render $kind/$kind.ini --plugin-dir $kind --size "
        "48x48 -o with.rgba\n"
        "sed \"s/= $kind, /= /; /^.effect/d; /a parameter of/d\" $kind/$kind.ini >plain.ini\n"
        "tinct render plain.ini --size 48x48 -o without.rgba\n"
        "test $(cmp -l with.rgba without.rgba | wc -l) -gt 500; done");
    assert_int_equal(run_command("tinct plugin new other --kind shader").exit_status, 2);
}

static void test_plugin_new_rejects_existing_or_invalid_name(void **) {
    write_temporary_text("existing/existing.c", "user data");
    const CommandResult command_result = run_command("tinct plugin new existing");
    assert_int_equal(command_result.exit_status, 1);
    assert_contains(command_result.standard_error, "choose another name");
    assert_string_equal(read_text_file(get_temporary_path("existing/existing.c")), "user data");
    const char *const invalid_names[] = {"../up", "a.b", "two words", "it\"s", "", "9lives"};
    for (size_t i = 0; i < sizeof invalid_names / sizeof *invalid_names; i++)
        assert_int_equal(run_command("tinct plugin new '%s'", invalid_names[i]).exit_status, 2);
}

// Every public function of lanes.h has a signature on the reference page, and every flag is named there.
static void test_reference_documents_every_public_name(void **) {
    const CommandResult undocumented_names = run_command(
        "cd '%s'; { sed -n -E 's/^(TINCT_INLINE [A-Za-z0-9]+|static inline void|#define) "
        "([a-z_0-9]+)\\(.*/\\2/p' "
        "include/tinct/lanes/*.h\n"
        "grep -o -E 'TINCT_(IN|BLEND|CULL)_[A-Z0-9_]+' include/tinct/plugin.h; } | grep -v ^tinct_ | sort -u "
        "|\n"
        "while read -r name; do grep -q -E \"\\<($name\\(|TINCT_$(echo $name | cut -c7-)\\>)\" "
        "docs/plugin-abi.md docs/lanes.md docs/shading.md && echo >&2 || echo \"$name\"; done",
        SOURCE_DIR);
    assert_string_equal(undocumented_names.standard_output, "");
    assert_true(strlen(undocumented_names.standard_error) > 100); // one line for each documented name
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_tutorial_runs_verbatim),
        cmocka_unit_test(test_template_builds_without_warnings),
        cmocka_unit_test(test_effect_tutorial_runs_verbatim),
        cmocka_unit_test(test_chain_templates_pass_check_and_change_image),
        cmocka_unit_test(test_plugin_new_rejects_existing_or_invalid_name),
        cmocka_unit_test(test_reference_documents_every_public_name),
    };
    return cmocka_run_group_tests(tests, install_to_temporary_prefix, nullptr);
}
