/* All that calls DCMTK. This file is a module of its own, and uses nothing of the library's. */
#include <dcmtk/config/osconfig.h>
#include <dcmtk/dcmdata/dccodec.h>
#include <dcmtk/dcmdata/dcdatset.h>
#include <dcmtk/dcmdata/dcdicent.h>
#include <dcmtk/dcmdata/dcdict.h>
#include <dcmtk/dcmdata/dcfilefo.h>
#include <dcmtk/dcmdata/dcistrmf.h>
#include <dcmtk/dcmdata/dcmetinf.h>
#include <dcmtk/dcmdata/dcpixel.h>
#include <dcmtk/dcmdata/dcpixseq.h>
#include <dcmtk/dcmdata/dcrledrg.h>
#include <dcmtk/dcmjpeg/djdecode.h>
#include <dcmtk/dcmjpls/djdecode.h>
#include <dcmtk/oflog/appender.h>
#include <dcmtk/oflog/spi/logevent.h>

#include <cstdio>
#include <cstring>
#include <memory>
#include <vector>

#include "formats/dicom/module.h"

struct vxc_dicom_tags {
    DcmFileFormat file;
    DcmPixelData *pixels = nullptr;
    DcmItem *shared = nullptr;
    std::vector<DcmItem *> frames;
};

namespace {

constexpr Uint32 longest_loaded = 256; // bytes of a value; longer ones are read when asked for

DcmTagKey key_of(uint32_t tag) {
    return {Uint16(tag >> 16), Uint16(tag)};
}

void say(char text[VXC_DICOM_TEXT], const char *words) {
    std::snprintf(text, VXC_DICOM_TEXT, "%s", words);
}

void define(uint32_t tag, DcmEVR kind, const char *name) {
    const DcmTagKey key = key_of(tag);
    DcmDataDictionary &dictionary = dcmDataDict.wrlock();
    if (!dictionary.findEntry(key, nullptr))
        dictionary.addEntry(new DcmDictEntry(key.getGroup(), key.getElement(), kind, name, 1,
                                             DcmVariableVM, "DICOM", OFFalse, nullptr));
    dcmDataDict.wrunlock();
}

thread_local char complaint[VXC_DICOM_TEXT]; // about the frame that is being decoded

// The JPEG decoder only logs that its data is corrupt, and makes up the pixels. Spare bytes before
// a marker are common in sound files.
struct Listener : dcmtk::log4cplus::Appender {
    ~Listener() override {
        destructorImpl();
    }

    void close() override {}

    void append(const dcmtk::log4cplus::spi::InternalLoggingEvent &event) override {
        const char *text = event.getMessage().c_str();
        if (std::strstr(text, "Corrupt JPEG") && !std::strstr(text, "extraneous"))
            say(complaint, text);
    }
};

// Prepares DCMTK, for as long as it lives.
struct Setup {
    Setup() {
        OFLog::getLogger("dcmtk").setLogLevel(OFLogger::OFF_LOG_LEVEL);
        auto jpeg = dcmtk::log4cplus::Logger::getInstance("dcmtk.dcmjpeg");
        jpeg.setLogLevel(OFLogger::WARN_LOG_LEVEL);
        jpeg.setAdditivity(false);
        jpeg.addAppender(dcmtk::log4cplus::SharedAppenderPtr(new Listener));
#define DEFINE(name, tag, kind) define(tag, EVR_##kind, #name);
        VXC_DICOM_TAGS(DEFINE)
        DcmRLEDecoderRegistration::registerCodecs();
        DJDecoderRegistration::registerCodecs();
        DJLSDecoderRegistration::registerCodecs();
    }

    ~Setup() {
        DJLSDecoderRegistration::cleanup();
        DJDecoderRegistration::cleanup();
        DcmRLEDecoderRegistration::cleanup();
    }
};

// DCMTK would inflate such a file into memory, whatever its size.
bool is_deflated(const char *path) {
    DcmMetaInfo header;
    OFString syntax;
    header.loadFile(path, EXS_Unknown, EGL_noChange, longest_loaded);
    header.findAndGetOFString(key_of(0x00020010), syntax);
    return DcmXfer(syntax.c_str()).getStreamCompression() != ESC_none;
}

void describe_pixels(vxc_dicom_pixels *found, vxc_dicom_tags *self) {
    const E_TransferSyntax stored = self->file.getDataset()->getOriginalXfer();
    const DcmXfer syntax(stored);
    say(found->syntax, syntax.getXferName());
    found->present = true;
    found->big_endian = syntax.getByteOrder() == EBO_BigEndian;
    DcmPixelSequence *fragments = nullptr;
    self->pixels->getEncapsulatedRepresentation(stored, nullptr, fragments);
    found->can_decode = fragments ? DcmCodecList::canChangeCoding(stored, EXS_LittleEndianExplicit)
                                  : !syntax.isEncapsulated();
    if (fragments) {
        DcmObject *item = fragments->nextInContainer(nullptr); // the table of offsets
        while (item && (item = fragments->nextInContainer(item))) {
            found->fragments++;
            found->bytes += item->getLengthField();
        }
        found->present = found->fragments;
        return;
    }
    found->bytes = self->pixels->getLengthField();
    const DcmInputStreamFactory *place = self->pixels->getInputStream();
    if (place && place->ident() == DFT_DcmInputFileStreamFactory)
        found->offset =
            uint64_t(static_cast<const DcmInputFileStreamFactory *>(place)->getOffset());
}

vxc_dicom_tags *open_tags(const char *path, vxc_dicom_pixels *pixels,
                          char why[VXC_DICOM_TEXT]) try {
    static const Setup setup;
    *pixels = {};
    auto self = std::make_unique<vxc_dicom_tags>();
    if (is_deflated(path)) {
        pixels->present = true;
        say(pixels->syntax, "Deflated Explicit VR Little Endian");
        return self.release();
    }
    const OFCondition result = self->file.loadFile(path, EXS_Unknown, EGL_noChange, longest_loaded);
    say(why, result.text());
    if (result.bad())
        return nullptr;
    DcmDataset *dataset = self->file.getDataset();
    DcmElement *element = nullptr;
    dataset->findAndGetElement(key_of(DICOM_PIXEL_DATA), element);
    if (element && element->ident() == EVR_PixelData) {
        self->pixels = static_cast<DcmPixelData *>(element);
        describe_pixels(pixels, self.get());
    }
    dataset->findAndGetSequenceItem(key_of(DICOM_SHARED_GROUPS), self->shared);
    DcmSequenceOfItems *frames = nullptr;
    dataset->findAndGetSequence(key_of(DICOM_PER_FRAME_GROUPS), frames);
    for (DcmObject *item = nullptr; frames && (item = frames->nextInContainer(item));)
        self->frames.push_back(static_cast<DcmItem *>(item));
    return self.release();
} catch (const std::exception &error) {
    say(why, error.what());
    return nullptr;
}

void close_tags(vxc_dicom_tags *self) {
    delete self;
}

int find_value(vxc_dicom_tags *self, int frame, vxc_dicom_tag tag, int index,
               char text[VXC_DICOM_TEXT]) try {
    DcmItem *const dataset = self->file.getDataset();
    DcmItem *const own = size_t(frame) < self->frames.size() ? self->frames[frame] : nullptr;
    say(text, "");
    for (DcmItem *item : {own, self->shared, dataset}) {
        DcmElement *element = nullptr;
        if (!item || item->findAndGetElement(key_of(tag), element, item != dataset).bad() ||
            element->isEmpty())
            continue;
        OFString value;
        if (element->getOFString(value, index).good())
            say(text, value.c_str());
        return int(element->getVM());
    }
    return 0;
} catch (const std::exception &) { // it has a value, which no caller will accept
    say(text, "(out of memory)");
    return 1;
}

bool decode_frame(vxc_dicom_tags *self, int frame, void *pixels, size_t bytes,
                  char why[VXC_DICOM_TEXT]) try {
    Uint32 fragment = 0; // has DCMTK find the frame's first
    OFString colours;
    say(complaint, "");
    const OFCondition result =
        self->pixels ? self->pixels->getUncompressedFrame(self->file.getDataset(), Uint32(frame),
                                                          fragment, pixels, Uint32(bytes), colours)
                     : OFCondition(EC_TagNotFound);
    say(why, *complaint ? complaint : result.text());
    return result.good() && !*complaint;
} catch (const std::exception &error) {
    say(why, error.what());
    return false;
}

} // namespace

extern "C" __attribute__((visibility("default")))
const vxc_dicom_module vxc_dicom_calls = {open_tags, close_tags, find_value, decode_frame};
