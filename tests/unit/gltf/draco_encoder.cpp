#include "draco_encoder.h"

#include <array>
#include <cstring>
#include <draco/compression/encode.h>

namespace {

constexpr uint32_t VERTEX_COUNT = 4;

// The attribute's value at (x, y) is (`x_scale` x, `y_scale` y, 0, `last_component`).
template <typename Component>
void add_attribute(draco::Mesh &mesh, draco::GeometryAttribute::Type semantic, draco::DataType data_type,
                   uint8_t component_count, Component x_scale, Component y_scale, Component last_component) {
    draco::GeometryAttribute attribute_descriptor;
    attribute_descriptor.Init(semantic, nullptr, component_count, data_type, false,
                              static_cast<int64_t>(component_count * sizeof(Component)), 0);
    draco::PointAttribute *attribute =
        mesh.attribute(mesh.AddAttribute(attribute_descriptor, true, VERTEX_COUNT));
    for (uint32_t i = 0; i < VERTEX_COUNT; i++) {
        const std::array<Component, 4> components = {
            i % 2 == 1 ? x_scale : Component{}, i >= 2 ? y_scale : Component{}, Component{}, last_component};
        attribute->SetAttributeValue(draco::AttributeValueIndex(i), components.data());
    }
}

} // namespace

size_t encode_draco_square(bool is_point_cloud, uint8_t *output, size_t capacity) {
    using draco::GeometryAttribute, draco::PointIndex;
    draco::Mesh mesh;
    mesh.set_num_points(VERTEX_COUNT);
    mesh.AddFace({PointIndex(0), PointIndex(1), PointIndex(2)});
    mesh.AddFace({PointIndex(2), PointIndex(1), PointIndex(3)});
    add_attribute<float>(mesh, GeometryAttribute::POSITION, draco::DT_FLOAT32, 3, 1, 1, 0);
    add_attribute<float>(mesh, GeometryAttribute::TEX_COORD, draco::DT_FLOAT32, 2, 0.5F, 0.25F, 0);
    add_attribute<uint8_t>(mesh, GeometryAttribute::COLOR, draco::DT_UINT8, 4, 255, 255, 255);
    add_attribute<int32_t>(mesh, GeometryAttribute::GENERIC, draco::DT_INT32, 4, 1, 0, 0);
    draco::Encoder encoder;
    encoder.SetAttributeQuantization(GeometryAttribute::POSITION, 11);
    draco::EncoderBuffer buffer;
    const draco::Status status = is_point_cloud ? encoder.EncodePointCloudToBuffer(mesh, &buffer)
                                                : encoder.EncodeMeshToBuffer(mesh, &buffer);
    if (!status.ok() || buffer.size() > capacity)
        return 0;
    std::memcpy(output, buffer.data(), buffer.size());
    return buffer.size();
}
