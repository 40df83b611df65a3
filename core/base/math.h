// Vectors and transforms in double precision, so that rounding does not distort a small object far from the
// origin.
#pragma once

#include <math.h>

typedef struct Vector {
    double x, y, z;
} Vector;

typedef struct Quaternion {
    double x, y, z, w;
} Quaternion;

// Row-major, with the translation in the last column.
typedef struct Affine {
    double m[3][4];
} Affine;

// An axis-aligned bounding box.
typedef struct Box {
    Vector min, max;
} Box;

#define AFFINE_IDENTITY ((Affine){{{1, 0, 0, 0}, {0, 1, 0, 0}, {0, 0, 1, 0}}})
#define QUATERNION_IDENTITY ((Quaternion){0, 0, 0, 1})
#define BOX_EMPTY ((Box){{INFINITY, INFINITY, INFINITY}, {-INFINITY, -INFINITY, -INFINITY}})

static inline double convert_degrees_to_radians(double angle_degrees) {
    return angle_degrees * (M_PI / 180);
}

static inline Vector vector_load_floats(const float components[3]) {
    return (Vector){components[0], components[1], components[2]};
}

static inline void vector_store_floats(Vector vector, float components[3]) {
    components[0] = (float)vector.x;
    components[1] = (float)vector.y;
    components[2] = (float)vector.z;
}

static inline Vector vector_add(Vector left, Vector right) {
    return (Vector){left.x + right.x, left.y + right.y, left.z + right.z};
}

static inline Vector vector_subtract(Vector left, Vector right) {
    return (Vector){left.x - right.x, left.y - right.y, left.z - right.z};
}

static inline Vector vector_scale(Vector vector, double factor) {
    return (Vector){vector.x * factor, vector.y * factor, vector.z * factor};
}

static inline double vector_dot(Vector left, Vector right) {
    return left.x * right.x + left.y * right.y + left.z * right.z;
}

static inline Vector vector_cross(Vector left, Vector right) {
    return (Vector){left.y * right.z - left.z * right.y, left.z * right.x - left.x * right.z,
                    left.x * right.y - left.y * right.x};
}

static inline double vector_compute_length(Vector vector) {
    return sqrt(vector_dot(vector, vector));
}

// Returns a zero `vector` unchanged.
static inline Vector vector_normalize(Vector vector) {
    const double length = vector_compute_length(vector);
    return length > 0 ? vector_scale(vector, 1 / length) : vector;
}

static inline Vector affine_get_row(const Affine *transform, int row) {
    return (Vector){transform->m[row][0], transform->m[row][1], transform->m[row][2]};
}

// `column` is from 0 to 3, and 3 selects the translation.
static inline Vector affine_get_column(const Affine *transform, int column) {
    return (Vector){transform->m[0][column], transform->m[1][column], transform->m[2][column]};
}

static inline Vector affine_transform_direction(const Affine *transform, Vector direction) {
    return (Vector){vector_dot(affine_get_row(transform, 0), direction),
                    vector_dot(affine_get_row(transform, 1), direction),
                    vector_dot(affine_get_row(transform, 2), direction)};
}

static inline Vector affine_transform_point(const Affine *transform, Vector point) {
    return vector_add(affine_transform_direction(transform, point), affine_get_column(transform, 3));
}

// Applies `right`, then `left`: affine_multiply(&world_from_parent, &parent_from_node) is world_from_node.
static inline Affine affine_multiply(const Affine *left, const Affine *right) {
    Affine product;
    for (int row = 0; row < 3; row++) {
        for (int column = 0; column < 4; column++)
            product.m[row][column] = vector_dot(affine_get_row(left, row), affine_get_column(right, column));
        product.m[row][3] += left->m[row][3];
    }
    return product;
}

// Adds `offset` to a point, then applies `transform`.
static inline Affine affine_pretranslate(const Affine *transform, Vector offset) {
    Affine translated_transform = *transform;
    for (int row = 0; row < 3; row++)
        translated_transform.m[row][3] += vector_dot(affine_get_row(transform, row), offset);
    return translated_transform;
}

static inline double affine_compute_determinant(const Affine *transform) {
    return vector_dot(affine_get_row(transform, 0),
                      vector_cross(affine_get_row(transform, 1), affine_get_row(transform, 2)));
}

static inline void box_add_point(Box *box, Vector point) {
    box->min =
        (Vector){point.x < box->min.x ? point.x : box->min.x, point.y < box->min.y ? point.y : box->min.y,
                 point.z < box->min.z ? point.z : box->min.z};
    box->max =
        (Vector){point.x > box->max.x ? point.x : box->max.x, point.y > box->max.y ? point.y : box->max.y,
                 point.z > box->max.z ? point.z : box->max.z};
}

static inline void box_add_box(Box *box, const Box *source_box) {
    Box expanded_box = *box;
    box_add_point(box, source_box->min);
    box_add_point(&expanded_box, source_box->max);
    box->max = expanded_box.max;
}

static inline Box box_intersect(const Box *left, const Box *right) {
    return (Box){
        {fmax(left->min.x, right->min.x), fmax(left->min.y, right->min.y), fmax(left->min.z, right->min.z)},
        {fmin(left->max.x, right->max.x), fmin(left->max.y, right->max.y), fmin(left->max.z, right->max.z)}};
}

static inline bool box_is_empty(const Box *box) {
    return !(box->min.x <= box->max.x);
}

static inline Vector box_get_center(const Box *box) {
    return vector_scale(vector_add(box->min, box->max), 0.5);
}

// Half the diagonal of `box`; 0 if `box` is empty.
static inline double box_get_radius(const Box *box) {
    return box_is_empty(box) ? 0 : vector_compute_length(vector_subtract(box->max, box->min)) / 2;
}

// Bits 0, 1 and 2 of `corner_index` select the maximum along x, y and z.
static inline Vector box_get_corner(const Box *box, int corner_index) {
    return (Vector){corner_index & 1 ? box->max.x : box->min.x, corner_index & 2 ? box->max.y : box->min.y,
                    corner_index & 4 ? box->max.z : box->min.z};
}

// The axis-aligned bounds of `box` after `transform`.
static inline Box box_transform(const Affine *transform, const Box *box) {
    Box transformed_box = BOX_EMPTY;
    for (int corner_index = 0; corner_index < 8 && !box_is_empty(box); corner_index++)
        box_add_point(&transformed_box, affine_transform_point(transform, box_get_corner(box, corner_index)));
    return transformed_box;
}

// Applies `scale`, then `rotation`, then `translation`.
Affine affine_compose(Vector translation, Quaternion rotation, Vector scale);
// The cofactor matrix transforms normals, up to their length and the sign of the determinant, and is defined
// even if `transform` is singular.
Affine affine_compute_cofactors(const Affine *transform);
// Returns false if `transform` is singular.
bool affine_invert(const Affine *transform, Affine *inverse);
// `transform` must consist of a rotation and a translation.
Affine affine_invert_rigid(const Affine *transform);
void affine_store_floats(const Affine *transform, float rows[3][4]);
// view_from_world for a camera at `eye` whose -z axis points at `target`. `up` may be parallel to the view
// direction.
Affine affine_look_at(Vector eye, Vector target, Vector up);

// Applies `right`, then `left`.
Quaternion quaternion_multiply(Quaternion left, Quaternion right);
// Rotates by `angle_degrees` about x, then y, then z.
Quaternion quaternion_create_from_euler_degrees(Vector angle_degrees);

double convert_srgb_to_linear(double srgb_value);
double convert_linear_to_srgb(double linear_value);
