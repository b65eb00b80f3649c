#pragma once

#include <cstdint>
#include <string>

// The part of GDAL's C API that is used, which is the same in every GDAL 3. Its enumerations are
// ints. So no headers are needed, and one build serves every version.

namespace inspan::gdal {

using Handle = void*;
using List = const char* const*;

constexpr int kByte = 1;
constexpr int kFloat32 = 6;
constexpr int kFloat64 = 7;
constexpr int kRead = 0;
constexpr int kWrite = 1;
constexpr int kFailure = 3;
constexpr unsigned kOpenRaster = 0x02;
constexpr unsigned kOpenVector = 0x04;
constexpr unsigned kOpenVerbose = 0x40;
constexpr int kMaskAllValid = 0x01;
constexpr int kMaskNoData = 0x08;
constexpr int kAlphaBand = 6;
constexpr int kLongitudeFirst = 0;
// Types of geometry.
constexpr int kAnyGeometry = 0;
constexpr int kPoint = 1;
constexpr int kPolygon = 3;
constexpr int kMultiPoint = 4;
constexpr int kCollection = 7;
constexpr int kMultiSurface = 12;
constexpr int kNoGeometry = 100;
constexpr int kPointWithZ = static_cast<int>(0x80000001U);
// Types of field.
constexpr int kIntegerField = 0;
constexpr int kRealField = 2;
constexpr int kStringField = 4;
constexpr int kDateField = 9;
constexpr int kDateTimeField = 11;
constexpr int kInteger64Field = 12;
constexpr int kBooleanSubtype = 1;

// clang-format off
#define INSPAN_GDAL_FUNCTIONS(X) \
  X(void, GDALAllRegister, void) \
  X(const char*, GDALVersionInfo, const char*) \
  X(void, CPLPushErrorHandler, void (*)(int, int, const char*)) \
  X(void, CPLPopErrorHandler, void) \
  X(Handle, GDALIdentifyDriverEx, const char*, unsigned, List, List) \
  X(const char*, GDALGetDriverShortName, Handle) \
  X(Handle, GDALGetDriverByName, const char*) \
  X(Handle, GDALOpenEx, const char*, unsigned, List, List, List) \
  X(Handle, GDALCreate, Handle, const char*, int, int, int, int, List) \
  X(void, GDALClose, Handle) \
  X(int, GDALGetRasterXSize, Handle) \
  X(int, GDALGetRasterYSize, Handle) \
  X(int, GDALGetRasterCount, Handle) \
  X(int, GDALGetGeoTransform, Handle, double*) \
  X(int, GDALSetGeoTransform, Handle, double*) \
  X(const char*, GDALGetProjectionRef, Handle) \
  X(int, GDALSetProjection, Handle, const char*) \
  X(const char*, GDALGetMetadataItem, Handle, const char*, const char*) \
  X(int, GDALSetMetadataItem, Handle, const char*, const char*, const char*) \
  X(Handle, GDALGetRasterBand, Handle, int) \
  X(int, GDALGetRasterDataType, Handle) \
  X(int, GDALDataTypeIsComplex, int) \
  X(int, GDALDataTypeIsConversionLossy, int, int) \
  X(void, GDALGetBlockSize, Handle, int*, int*) \
  X(double, GDALGetRasterNoDataValue, Handle, int*) \
  X(int, GDALSetRasterNoDataValue, Handle, double) \
  X(double, GDALGetRasterScale, Handle, int*) \
  X(double, GDALGetRasterOffset, Handle, int*) \
  X(int, GDALGetMaskFlags, Handle) \
  X(Handle, GDALGetMaskBand, Handle) \
  X(int, GDALRasterIO, Handle, int, int, int, int, int, void*, int, int, int, int, int) \
  X(int, GDALFlushRasterCache, Handle) \
  X(Handle, VSIFileFromMemBuffer, const char*, unsigned char*, std::uint64_t, int) \
  X(const char*, GDALGetRasterUnitType, Handle) \
  X(int, GDALSetRasterUnitType, Handle, const char*) \
  X(int, GDALGetRasterColorInterpretation, Handle) \
  X(unsigned char*, VSIGetMemFileBuffer, const char*, std::uint64_t*, int) \
  X(void, CPLSetThreadLocalConfigOption, const char*, const char*) \
  X(Handle, OSRNewSpatialReference, const char*) \
  X(int, OSRImportFromEPSG, Handle, int) \
  X(Handle, OSRCloneGeogCS, Handle) \
  X(void, OSRRelease, Handle) \
  X(void, OSRSetAxisMappingStrategy, Handle, int) \
  X(int, OSRIsProjected, Handle) \
  X(int, OSRIsGeographic, Handle) \
  X(int, OSRIsCompound, Handle) \
  X(int, OSRIsLocal, Handle) \
  X(int, OSRIsSameEx, Handle, Handle, List) \
  X(const char*, OSRGetName, Handle) \
  X(double, OSRGetSemiMajor, Handle, int*) \
  X(double, OSRGetSemiMinor, Handle, int*) \
  X(double, OSRGetAngularUnits, Handle, char**) \
  X(double, OSRGetLinearUnits, Handle, char**) \
  X(double, OSRGetTargetLinearUnits, Handle, const char*, char**) \
  X(Handle, OCTNewCoordinateTransformation, Handle, Handle) \
  X(void, OCTDestroyCoordinateTransformation, Handle) \
  X(int, OCTTransformEx, Handle, int, double*, double*, double*, int*) \
  X(int, OSRSetFromUserInput, Handle, const char*) \
  X(int, OSRImportFromProj4, Handle, const char*) \
  X(int, OSRExportToWktEx, Handle, char**, List) \
  X(int, GDALDatasetGetLayerCount, Handle) \
  X(Handle, GDALDatasetGetLayer, Handle, int) \
  X(Handle, GDALDatasetCreateLayer, Handle, const char*, Handle, int, List) \
  X(int, GDALDatasetStartTransaction, Handle, int) \
  X(int, GDALDatasetCommitTransaction, Handle) \
  X(const char*, OGR_L_GetName, Handle) \
  X(const char*, OGR_L_GetFIDColumn, Handle) \
  X(int, OGR_L_GetGeomType, Handle) \
  X(Handle, OGR_L_GetSpatialRef, Handle) \
  X(Handle, OGR_L_GetLayerDefn, Handle) \
  X(void, OGR_L_ResetReading, Handle) \
  X(Handle, OGR_L_GetNextFeature, Handle) \
  X(int, OGR_L_CreateField, Handle, Handle, int) \
  X(int, OGR_L_CreateFeature, Handle, Handle) \
  X(int, OGR_FD_GetFieldCount, Handle) \
  X(Handle, OGR_FD_GetFieldDefn, Handle, int) \
  X(Handle, OGR_Fld_Create, const char*, int) \
  X(void, OGR_Fld_Destroy, Handle) \
  X(const char*, OGR_Fld_GetNameRef, Handle) \
  X(int, OGR_Fld_GetType, Handle) \
  X(int, OGR_Fld_GetSubType, Handle) \
  X(void, OGR_Fld_SetSubType, Handle, int) \
  X(Handle, OGR_F_Create, Handle) \
  X(void, OGR_F_Destroy, Handle) \
  X(std::int64_t, OGR_F_GetFID, Handle) \
  X(Handle, OGR_F_GetGeometryRef, Handle) \
  X(int, OGR_F_SetGeometryDirectly, Handle, Handle) \
  X(int, OGR_F_IsFieldSetAndNotNull, Handle, int) \
  X(std::int64_t, OGR_F_GetFieldAsInteger64, Handle, int) \
  X(double, OGR_F_GetFieldAsDouble, Handle, int) \
  X(const char*, OGR_F_GetFieldAsString, Handle, int) \
  X(void, OGR_F_SetFieldInteger64, Handle, int, std::int64_t) \
  X(void, OGR_F_SetFieldDouble, Handle, int, double) \
  X(void, OGR_F_SetFieldString, Handle, int, const char*) \
  X(void, OGR_F_SetFieldNull, Handle, int) \
  X(Handle, OGR_G_CreateGeometry, int) \
  X(void, OGR_G_DestroyGeometry, Handle) \
  X(int, OGR_G_GetGeometryType, Handle) \
  X(int, OGR_G_IsEmpty, Handle) \
  X(int, OGR_G_Is3D, Handle) \
  X(int, OGR_G_GetGeometryCount, Handle) \
  X(Handle, OGR_G_GetGeometryRef, Handle, int) \
  X(Handle, OGR_G_GetLinearGeometry, Handle, double, List) \
  X(int, OGR_G_GetPointCount, Handle) \
  X(void, OGR_G_GetPoint, Handle, int, double*, double*, double*) \
  X(void, OGR_G_SetPoint, Handle, int, double, double, double) \
  X(void, OGR_G_SetPoint_2D, Handle, int, double, double) \
  X(int, OGR_GT_Flatten, int) \
  X(int, OGR_GT_IsSubClassOf, int, int) \
  X(int, OGR_GT_IsSurface, int) \
  X(char**, VSIReadDirRecursive, const char*) \
  X(void, CSLDestroy, char**) \
  X(void, VSIFree, void*) \
  X(int, VSIFCloseL, Handle) \
  X(int, VSIUnlink, const char*)
// clang-format on

struct Api {
// NOLINTNEXTLINE(bugprone-macro-parentheses)
#define INSPAN_DECLARE(result, name, ...) result (*name)(__VA_ARGS__) = nullptr;
  INSPAN_GDAL_FUNCTIONS(INSPAN_DECLARE)
#undef INSPAN_DECLARE
  int (*OSRDemoteTo2D)(Handle, const char*) = nullptr;  ///< Null before GDAL 3.2.
  std::string folder;
};

/// Throws unsupported_format if the library is not installed.
const Api& api();
/// Its version and folder.
std::string describe();

/// While one lives, GDAL prints nothing on this thread.
class ErrorCapture {
 public:
  ErrorCapture();
  ErrorCapture(const ErrorCapture&) = delete;
  ErrorCapture& operator=(const ErrorCapture&) = delete;
  ~ErrorCapture();

  /// The first failure since this was made; empty if there was none.
  [[nodiscard]] static const std::string& failure();
};

/// One of GDAL's settings, on this thread, while it lives.
class ThreadOption {
 public:
  ThreadOption(const char* name, const char* value) : name_(name) {
    api().CPLSetThreadLocalConfigOption(name, value);
  }
  ThreadOption(const ThreadOption&) = delete;
  ThreadOption& operator=(const ThreadOption&) = delete;
  ~ThreadOption() { api().CPLSetThreadLocalConfigOption(name_, nullptr); }

 private:
  const char* name_;
};

}  // namespace inspan::gdal
