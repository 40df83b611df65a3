// Compares each lobe of pbr's material extensions with the formula of its glTF specification, and runs a
// white furnace test.
#include "scene_fixture.h"

#define PBR_SPHERE                                                                                 \
    "[render]\nwidth = 128\nheight = 128\nsamples = 1\nbackground = #bcbcbc\n" FRONT_CAMERA SPHERE \
    "[material m]\nshader = pbr\ntone_mapping = none\n"
#define BLACK_BASE "color = #000000\nspecular_weight = 0\n"
#define FURNACE "[environment]\nmap = white.tga\n"

// The directions at one pixel of the unit sphere.
typedef struct ShadingGeometry {
    Vector normal, view_direction, light_direction, half_vector;
    double n_dot_v, n_dot_l, n_dot_h;
} ShadingGeometry;

// Returns the radiance in one channel, under a light of intensity 1.
typedef double (*RadianceFunction)(const ShadingGeometry *geometry, int channel);

static double get_linear_channel(TestImage image, int pixel_index, int channel) {
    return convert_srgb_to_linear(image.pixels[pixel_index][channel] / 255.0);
}

static ShadingGeometry make_shading_geometry(double x, double y, Vector light_direction) {
    const Vector normal = {x, y, sqrt(1 - x * x - y * y)};
    const Vector view_direction = {0, 0, 1};
    const Vector half_vector = vector_normalize(vector_add(view_direction, light_direction));
    return (ShadingGeometry){normal,
                             view_direction,
                             light_direction,
                             half_vector,
                             normal.z,
                             vector_dot(normal, light_direction),
                             vector_dot(normal, half_vector)};
}

// Compares the pixels within `max_radius` of the sphere's center.
static void assert_image_matches_reference(TestImage image, RadianceFunction compute_reference,
                                           Vector light_direction, double max_radius) {
    double peak_radiance = 0;
    for (int i = 0; i < FRONT_SIZE * FRONT_SIZE; i++) {
        const double x = convert_column_to_x(i % FRONT_SIZE);
        const double y = convert_row_to_y(i / FRONT_SIZE);
        if (hypot(x, y) > max_radius)
            continue;
        const ShadingGeometry geometry = make_shading_geometry(x, y, light_direction);
        const double expected_radiance = fmin(compute_reference(&geometry, i % 3), 1);
        assert_near(get_linear_channel(image, i, i % 3), expected_radiance, 0.05 * expected_radiance + 0.003);
        peak_radiance = fmax(peak_radiance, expected_radiance);
    }
    assert_true(peak_radiance > 0.05);
}

static void assert_lit_sphere_matches_reference(const char *material_keys, RadianceFunction compute_reference,
                                                Vector light_direction, double max_radius) {
    const char *ini =
        format_string(PBR_SPHERE "%s[environment]\nambient = 0\n[light sun]\ndirection = %g %g %g\n",
                      material_keys, -light_direction.x, -light_direction.y, -light_direction.z);
    assert_image_matches_reference(render_ini(ini, nullptr), compute_reference,
                                   vector_normalize(light_direction), max_radius);
}

static double compute_schlick(double f0, double f90, double cosine) {
    return f0 + (f90 - f0) * pow(1 - cosine, 5);
}

// pi * D * V * n_dot_l of KHR_materials_anisotropy, which is the core lobe if the two alphas are equal.
static double evaluate_ggx(const ShadingGeometry *geometry, double tangent_alpha, double bitangent_alpha,
                           double angle) {
    const Vector longitude_tangent = vector_normalize((Vector){geometry->normal.z, 0, -geometry->normal.x});
    const Vector tangent =
        vector_add(vector_scale(longitude_tangent, cos(angle)),
                   vector_scale(vector_cross(geometry->normal, longitude_tangent), sin(angle)));
    const Vector bitangent = vector_cross(geometry->normal, tangent);
    const double alpha_product = tangent_alpha * bitangent_alpha;
    const Vector stretched_half_vector = {bitangent_alpha * vector_dot(tangent, geometry->half_vector),
                                          tangent_alpha * vector_dot(bitangent, geometry->half_vector),
                                          alpha_product * geometry->n_dot_h};
    const double distribution =
        alpha_product * pow(alpha_product / vector_dot(stretched_half_vector, stretched_half_vector), 2);
    const Vector view_direction = {tangent_alpha * tangent.z, bitangent_alpha * bitangent.z,
                                   geometry->n_dot_v};
    const Vector light_direction = {tangent_alpha * vector_dot(tangent, geometry->light_direction),
                                    bitangent_alpha * vector_dot(bitangent, geometry->light_direction),
                                    geometry->n_dot_l};
    const double n_dot_l = fmax(geometry->n_dot_l, 0);
    return distribution * n_dot_l * 0.5 /
           (n_dot_l * vector_compute_length(view_direction) +
            geometry->n_dot_v * vector_compute_length(light_direction));
}

// ---- Formulas ----

static double evaluate_specular(const ShadingGeometry *geometry, int channel) {
    const double f0 = fmin(pow(1.0 / 3, 2) * (channel == 0   ? 1
                                              : channel == 1 ? convert_srgb_to_linear(0.6)
                                                             : 0),
                           1);
    return compute_schlick(0.7 * f0, 0.7, geometry->half_vector.z) * evaluate_ggx(geometry, 0.16, 0.16, 0);
}

static void test_specular_and_ior_match_formula(void **) {
    const char *material_keys = "color = #000000\nior = 2\nspecular_weight = 0.7\nspecular_color = #ff9900\n";
    assert_lit_sphere_matches_reference(material_keys, evaluate_specular, (Vector){1, 0, 2}, 0.9);
    assert_lit_sphere_matches_reference(material_keys, evaluate_specular, (Vector){1, 0, -0.6}, 0.93);
}

static double evaluate_clearcoat(const ShadingGeometry *geometry, int) {
    const double weight = 0.8 * compute_schlick(0.04, 1, geometry->n_dot_v);
    return 0.2 * (1 - weight) + weight * evaluate_ggx(geometry, 0.16, 0.16, 0);
}

static double evaluate_coated_emission(const ShadingGeometry *geometry, int) {
    return 1 - compute_schlick(0.04, 1, geometry->n_dot_v);
}

static void test_clearcoat_matches_formula(void **) {
    assert_lit_sphere_matches_reference(BLACK_BASE
                                        "emissive = #ffffff\nemissive_strength = 0.2\nclearcoat = 0.8\n"
                                        "clearcoat_roughness = 0.4\n",
                                        evaluate_clearcoat, (Vector){1, 1, 3}, 0.7);
    assert_lit_sphere_matches_reference(BLACK_BASE "emissive = #ffffff\nclearcoat = 1\n",
                                        evaluate_coated_emission, (Vector){0, 0, -1}, 0.98);
}

static double evaluate_anisotropy(const ShadingGeometry *geometry, int) {
    return 0.05 * evaluate_ggx(geometry, 0.09 + 0.91 * 0.6 * 0.6, 0.09, M_PI / 6);
}

static void test_anisotropy_matches_formula(void **) {
    assert_lit_sphere_matches_reference("color = #ffffff\nmetallic = 1\nroughness = 0.3\nexposure = 0.05\n"
                                        "anisotropy = 0.6\nanisotropy_rotation = 30\n",
                                        evaluate_anisotropy, (Vector){1, 0.5, 3}, 0.7);
}

static double evaluate_sheen_fit(double cosine, double alpha) {
    const double rough_coefficients[] = {21.5473, 3.82987, 0.19823, -1.97760, -4.32054};
    const double smooth_coefficients[] = {25.3245, 3.32435, 0.16801, -1.27393, -4.85967};
    double terms[5];
    for (int k = 0; k < 5; k++)
        terms[k] =
            rough_coefficients[k] + (smooth_coefficients[k] - rough_coefficients[k]) * pow(1 - alpha, 2);
    return terms[0] / (1 + terms[1] * pow(cosine, terms[2])) + terms[3] * cosine + terms[4];
}

static double compute_sheen_lambda(double cosine, double alpha) {
    return exp(cosine < 0.5 ? evaluate_sheen_fit(cosine, alpha)
                            : 2 * evaluate_sheen_fit(0.5, alpha) - evaluate_sheen_fit(1 - cosine, alpha));
}

// Evaluates a yellow sheen with a roughness of 0.6.
static double evaluate_sheen(const ShadingGeometry *geometry, int channel) {
    constexpr double alpha = 0.36;
    if (geometry->n_dot_l <= 0 || channel == 2)
        return 0;
    const double distribution = (2 + 1 / alpha) * pow(1 - pow(geometry->n_dot_h, 2), 0.5 / alpha) / 2;
    return distribution / (4 * geometry->n_dot_v) /
           (1 + compute_sheen_lambda(geometry->n_dot_v, alpha) +
            compute_sheen_lambda(geometry->n_dot_l, alpha));
}

static double integrate_sheen(const ShadingGeometry *geometry, int channel) {
    constexpr int STEP_COUNT = 12;
    const Vector view_direction = {sqrt(1 - pow(geometry->n_dot_v, 2)), 0, geometry->n_dot_v};
    double radiance_sum = 0;
    for (int ring_index = 0; ring_index < STEP_COUNT; ring_index++) {
        for (int segment_index = 0; segment_index < STEP_COUNT; segment_index++) {
            const double z = (ring_index + 0.5) / STEP_COUNT;
            const double angle = (segment_index + 0.5) / STEP_COUNT * M_PI;
            const Vector light_direction = {sqrt(1 - z * z) * cos(angle), sqrt(1 - z * z) * sin(angle), z};
            radiance_sum += evaluate_sheen(
                &(ShadingGeometry){.n_dot_v = view_direction.z,
                                   .n_dot_l = z,
                                   .n_dot_h =
                                       vector_normalize(vector_add(view_direction, light_direction)).z},
                channel);
        }
    }
    return radiance_sum * 2 / (STEP_COUNT * STEP_COUNT);
}

#define SHEEN BLACK_BASE "sheen_color = #ffff00\nsheen_roughness = 0.6\n"

static void test_sheen_matches_formula_and_its_integral(void **) {
    assert_lit_sphere_matches_reference(SHEEN, evaluate_sheen, (Vector){0, 0, 1}, 0.95);
    assert_image_matches_reference(render_ini(PBR_SPHERE SHEEN FURNACE, nullptr), integrate_sheen,
                                   (Vector){0, 0, 1}, 0.95);
}

static double evaluate_diffuse_transmission(const ShadingGeometry *geometry, int channel) {
    return geometry->n_dot_l > 0 ? 0.7 * geometry->n_dot_l * (channel < 2)
                                 : -0.3 * geometry->n_dot_l * (channel > 0);
}

static void test_diffuse_transmission_matches_formula(void **) {
    assert_lit_sphere_matches_reference("color = #ffff00\nspecular_weight = 0\ndiffuse_transmission = 0.3\n"
                                        "diffuse_transmission_color = #00ffff\n",
                                        evaluate_diffuse_transmission, (Vector){1, 0, -0.2}, 0.95);
}

// `path_difference` is in meters.
static double evaluate_sensitivity(double path_difference, double phase_shift, int channel) {
    static const double terms[][3] = {{5.4856e-13, 1.6810e6, 4.3278e9},
                                      {4.4201e-13, 1.7953e6, 9.3046e9},
                                      {5.2481e-13, 2.2084e6, 6.6121e9},
                                      {9.7470e-14, 2.2399e6, 4.5282e9}};
    static const double rgb_from_xyz[3][3] = {{3.2404542, -1.5371385, -0.4985314},
                                              {-0.9692660, 1.8760108, 0.0415560},
                                              {0.0556434, -0.2040259, 1.0572252}};
    const double phase = 2 * M_PI * path_difference;
    double sensitivity_sum = 0;
    for (int k = 0; k < 4; k++)
        sensitivity_sum += rgb_from_xyz[channel][k % 3] * terms[k][0] * sqrt(2 * M_PI * terms[k][2]) *
                           cos(terms[k][1] * phase + phase_shift) * exp(-phase * phase * terms[k][2]);
    return sensitivity_sum / 1.0685e-7;
}

// Returns the reflectance of a film of 350 nm with a refractive index of 1.8.
static double evaluate_thin_film(double cosine, double base_ior, int channel) {
    constexpr double film_ior = 1.8;
    const double inner_cosine = sqrt(1 - (1 - cosine * cosine) / (film_ior * film_ior));
    const double outer_reflectance = compute_schlick(pow((film_ior - 1) / (film_ior + 1), 2), 1, cosine);
    const double inner_reflectance =
        compute_schlick(pow((base_ior - film_ior) / (base_ior + film_ior), 2), 1, inner_cosine);
    const double phase_shift = base_ior < film_ior ? 2 * M_PI : M_PI;
    const double transmitted_term =
        pow(1 - outer_reflectance, 2) * inner_reflectance / (1 - outer_reflectance * inner_reflectance);
    double reflectance = outer_reflectance + transmitted_term;
    for (int order = 1; order <= 2; order++)
        reflectance +=
            (transmitted_term - (1 - outer_reflectance)) *
            pow(outer_reflectance * inner_reflectance, order / 2.0) * 2 *
            evaluate_sensitivity(order * 2 * film_ior * 350e-9 * inner_cosine, order * phase_shift, channel);
    return fmax(reflectance, 0);
}

static double evaluate_iridescent_dielectric(const ShadingGeometry *geometry, int channel) {
    return evaluate_thin_film(geometry->n_dot_v, 1.5, channel);
}

static double evaluate_iridescent_metal(const ShadingGeometry *geometry, int channel) {
    const double amplitude = sqrt(convert_srgb_to_linear(0.6));
    return evaluate_thin_film(geometry->n_dot_v, (1 + amplitude) / (1 - amplitude), channel);
}

static void test_iridescence_matches_formula(void **) {
    const char *ini = PBR_SPHERE "color = #000000\nroughness = 0\niridescence = 1\niridescence_ior = 1.8\n"
                                 "iridescence_thickness = 350\n" FURNACE;
    assert_image_matches_reference(render_ini(ini, nullptr), evaluate_iridescent_dielectric,
                                   (Vector){0, 0, 1}, 0.9);
    assert_image_matches_reference(
        render_ini(ini, OVERRIDES("material.metallic=1", "material.color=#999999")),
        evaluate_iridescent_metal, (Vector){0, 0, 1}, 0.9);
}

// ---- Energy and maps ----

// The brightest channel of a white material has the furnace's radiance: colored lobes absorb in the remaining
// channels.
static void test_white_furnace_conserves_energy(void **) {
    static const char *const material_key_lists[] = {
        "ior = 2.4\nspecular_weight = 0.6",
        "specular_color = #ff8000",
        "clearcoat = 1\nclearcoat_roughness = 0.3",
        "sheen_color = #ffffff\nsheen_roughness = 0.4",
        "iridescence = 1",
        "metallic = 1\nanisotropy = 0.8",
        "diffuse_transmission = 0.6",
        "transmission = 1",
        "transmission = 0.7\nvolume_thickness = 1\ndispersion = 2\nclearcoat = 0.5\nsheen_color = #808080",
    };
    for (size_t k = 0; k < 2 * COUNT_OF(material_key_lists); k++) {
        const TestImage image = render_ini(
            format_string(PBR_SPHERE "color = #ffffff\nexposure = 0.503\nroughness = %g\n%s\n" FURNACE,
                          k % 2 ? 0.8 : 0.1, material_key_lists[k / 2]),
            nullptr);
        for (int i = 0; i < FRONT_SIZE * FRONT_SIZE; i++)
            assert_near(MAX(MAX(image.pixels[i][0], image.pixels[i][1]), image.pixels[i][2]), 0xbc, 1);
    }
}

// The channels of packed.tga are 0.2, 0.4, 0.6 and 0.8.
static void test_maps_multiply_their_factors(void **) {
    static const char *const cases[][3] = {
        {"ior = 3", "specular_map", "specular_weight = 0.8"},
        {"ior = 3", "specular_color_map", "specular_color = #336699"},
        {"transmission = 1", "transmission_map", "transmission = 0.2"},
        {"transmission = 1\nvolume_thickness = 1\nattenuation_color = #804040\nattenuation_distance = 1",
         "volume_thickness_map", "volume_thickness = 0.4"},
        {"diffuse_transmission = 1", "diffuse_transmission_map", "diffuse_transmission = 0.8"},
        {"diffuse_transmission = 1", "diffuse_transmission_color_map",
         "diffuse_transmission_color = #336699"},
        {"clearcoat = 1", "clearcoat_map", "clearcoat = 0.2"},
        {"clearcoat = 1\nclearcoat_roughness = 1", "clearcoat_roughness_map", "clearcoat_roughness = 0.4"},
        {"sheen_color = #ffffff\nsheen_roughness = 1", "sheen_color_map", "sheen_color = #336699"},
        {"sheen_color = #ffffff\nsheen_roughness = 1", "sheen_roughness_map", "sheen_roughness = 0.8"},
        {"iridescence = 1", "iridescence_map", "iridescence = 0.2"},
        {"iridescence = 1", "iridescence_thickness_map", "iridescence_thickness = 220"},
        {"metallic = 1\nanisotropy = 1", "anisotropy_map", "anisotropy = 0.6"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        const char *ini = format_string(PBR_SPHERE "color = #806040\n%s\n", cases[i][0]);
        const TestImage textured_image =
            render_ini(format_string("%s%s = packed.tga\n", ini, cases[i][1]), nullptr);
        // The direction of (0.2, 0.4) as a texel of anisotropy_map.
        const TestImage expected_image = render_ini(ini, OVERRIDES(format_string("material.%s", cases[i][2]),
                                                                   "material.anisotropy_rotation=198.435"));
        const int constant_difference = compute_max_difference(textured_image, expected_image);
        const int untextured_difference = compute_max_difference(textured_image, render_ini(ini, nullptr));
        if (constant_difference > 2 || untextured_difference < 5)
            fail_msg("%s differs from %s by %d levels (maximum 2), and from no map by %d (minimum 5)",
                     cases[i][1], cases[i][2], constant_difference, untextured_difference);
    }
}

static int write_textures(void **) {
    write_temporary_texture("white.tga", 1, 1, (uint8_t[]){255, 255, 255});
    const uint8_t packed_tga[] = {[2] = 2, [12] = 1, [14] = 1, [16] = 32, 8, 153, 102, 51, 204}; // BGRA
    write_temporary_file("packed.tga", packed_tga, sizeof packed_tga);
    return 0;
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_specular_and_ior_match_formula),
        cmocka_unit_test(test_clearcoat_matches_formula),
        cmocka_unit_test(test_anisotropy_matches_formula),
        cmocka_unit_test(test_sheen_matches_formula_and_its_integral),
        cmocka_unit_test(test_diffuse_transmission_matches_formula),
        cmocka_unit_test(test_iridescence_matches_formula),
        cmocka_unit_test(test_white_furnace_conserves_energy),
        cmocka_unit_test(test_maps_multiply_their_factors),
    };
    return cmocka_run_group_tests(tests, write_textures, nullptr);
}
