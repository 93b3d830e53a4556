# Writes OUTPUT, a C++ file that holds the text of HEADERS, named relative to ROOT, for NVRTC.
set(entries "")
foreach(path IN LISTS HEADERS)
  file(RELATIVE_PATH name ${ROOT} ${path})
  file(READ ${path} text)
  string(APPEND entries "{\"${name}\", R\"shoal_header(${text})shoal_header\"},\n")
endforeach()
string(SHA256 digest "${entries}")
file(WRITE ${OUTPUT} "#include \"cuda/compiler.hpp\"
namespace shoal::detail::cuda {
static const embedded_header headers[] = {
${entries}};
std::span<const embedded_header> embedded_headers() { return headers; }
std::string_view embedded_headers_digest() { return \"${digest}\"; }
}
")
