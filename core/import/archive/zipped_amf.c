// The AMF standard allows a file to be a zip archive that contains the XML document.
#include "import/archive/zip_reader.h"

#include <string.h>

// The entry's name is not reliable, because the file may have been renamed.
static bool extract_document(const ZipReader *reader, Bytes *document) {
    const ZipEntry *largest_entry = nullptr;
    for (size_t i = 0; i < reader->entries.count; i++)
        if (!largest_entry || reader->entries.items[i].size > largest_entry->size)
            largest_entry = &reader->entries.items[i];
    return largest_entry ? zip_reader_extract(reader, largest_entry, document)
                         : set_input_error(reader->import->error, import_get_location(reader->import),
                                           "the zip archive is empty");
}

bool read_amf(Import *import) {
    if (memcmp(import->bytes.data, "PK\3\4", 4) != 0)
        return read_with_assimp(import);
    ZipReader reader;
    Bytes document = {};
    const bool is_extracted = zip_reader_open(&reader, import, import->bytes, import->path, "AMF") &&
                              extract_document(&reader, &document);
    zip_reader_close(&reader);
    file_release(&import->bytes);
    import->bytes = document;
    return is_extracted && read_with_assimp(import);
}
