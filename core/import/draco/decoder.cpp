#include "import/draco/decoder.h"

#include <cstring>
#include <draco/compression/decode.h>
#include <new>
#include <span>
#include <stdexcept>
#include <string>
#include <utility>
#include <vector>

namespace {

using ByteBuffer = std::vector<std::byte>;

// Returns the offset of `values` in `output`.
template <typename Value> uint64_t append_values(ByteBuffer &output, const std::vector<Value> &values) {
    const uint64_t offset = output.size();
    const auto bytes = std::as_bytes(std::span(values));
    output.insert(output.end(), bytes.begin(), bytes.end());
    return offset;
}

template <typename Component>
DracoAttribute append_attribute(ByteBuffer &output, const draco::PointAttribute &attribute,
                                uint32_t vertex_count, uint16_t component_type) {
    const size_t component_count = attribute.num_components();
    std::vector<Component> values(vertex_count * component_count);
    for (uint32_t i = 0; i < vertex_count; i++) {
        const draco::AttributeValueIndex value_index = attribute.mapped_index(draco::PointIndex(i));
        if (value_index.value() >= attribute.size() ||
            !attribute.ConvertValue(value_index, values.data() + i * component_count))
            throw std::runtime_error("attribute " + std::to_string(attribute.unique_id()) +
                                     " has no value for vertex " + std::to_string(i));
    }
    return {append_values(output, values), attribute.unique_id(), component_type, attribute.num_components(),
            attribute.normalized()};
}

// Types that glTF does not allow for attributes are converted to float.
DracoAttribute convert_attribute(ByteBuffer &output, const draco::PointAttribute &attribute,
                                 uint32_t vertex_count) {
    switch (attribute.data_type()) {
    case draco::DT_INT8:
        return append_attribute<int8_t>(output, attribute, vertex_count, 5120);
    case draco::DT_UINT8:
        return append_attribute<uint8_t>(output, attribute, vertex_count, 5121);
    case draco::DT_INT16:
        return append_attribute<int16_t>(output, attribute, vertex_count, 5122);
    case draco::DT_UINT16:
        return append_attribute<uint16_t>(output, attribute, vertex_count, 5123);
    default:
        return append_attribute<float>(output, attribute, vertex_count, 5126);
    }
}

std::vector<uint32_t> collect_indices(const draco::Mesh &mesh) {
    std::vector<uint32_t> indices;
    indices.reserve(3 * size_t{mesh.num_faces()});
    for (uint32_t i = 0; i < mesh.num_faces(); i++)
        for (const draco::PointIndex corner : mesh.face(draco::FaceIndex(i)))
            indices.push_back(corner.value());
    return indices;
}

ByteBuffer serialize_geometry(const draco::PointCloud &geometry, const std::vector<uint32_t> &indices) {
    const auto attribute_count = static_cast<size_t>(geometry.num_attributes());
    ByteBuffer output(sizeof(DracoHeader) + attribute_count * sizeof(DracoAttribute));
    const DracoHeader header = {geometry.num_points(), indices.size(), append_values(output, indices),
                                attribute_count};
    std::memcpy(output.data(), &header, sizeof header);
    for (size_t i = 0; i < attribute_count; i++) {
        const DracoAttribute record =
            convert_attribute(output, *geometry.attribute(static_cast<int32_t>(i)), geometry.num_points());
        std::memcpy(output.data() + sizeof header + i * sizeof record, &record, sizeof record);
    }
    return output;
}

template <typename Value> Value get_value_or_throw(draco::StatusOr<Value> &&status_or_value) {
    if (!status_or_value.ok())
        throw std::runtime_error(status_or_value.status().error_msg_string());
    return std::move(status_or_value).value();
}

ByteBuffer decode_geometry(const char *compressed_data, size_t byte_count) {
    draco::DecoderBuffer input;
    input.Init(compressed_data, byte_count);
    draco::Decoder decoder;
    if (get_value_or_throw(draco::Decoder::GetEncodedGeometryType(&input)) == draco::POINT_CLOUD)
        return serialize_geometry(*get_value_or_throw(decoder.DecodePointCloudFromBuffer(&input)), {});
    const auto mesh = get_value_or_throw(decoder.DecodeMeshFromBuffer(&input));
    return serialize_geometry(*mesh, collect_indices(*mesh));
}

} // namespace

void draco_decode(const char *compressed_data, size_t byte_count, const DracoCallbacks *callbacks) {
    try {
        const ByteBuffer geometry = decode_geometry(compressed_data, byte_count);
        callbacks->on_geometry(geometry.data(), geometry.size());
    } catch (const std::bad_alloc &) {
        callbacks->on_out_of_memory();
    } catch (const std::exception &exception) {
        callbacks->on_error(exception.what());
    }
}
