#include "service/certificate.h"

#include <ifaddrs.h>
#include <netdb.h>
#include <openssl/pem.h>
#include <openssl/x509v3.h>
#include <sys/stat.h>

#include <array>
#include <memory>
#include <set>

#include "core/fail.h"
#include "core/files/staging.h"
#include "core/system/cpu.h"
#include "core/text.h"
#include "io/base64.h"

namespace inspan {
namespace {

namespace fs = std::filesystem;

constexpr int kValidDays = 3650;

void require_done(bool has_worked) {
  if (!has_worked) fail(ErrorCode::internal, "OpenSSL could not make a certificate");
}

template <class Object, class Result>
auto owned(Object* object, Result (*release)(Object*)) {
  return std::unique_ptr<Object, Result (*)(Object*)>(object, release);
}

/// This machine's name and addresses, as OpenSSL spells a subjectAltName.
std::string own_names() {
  std::set<std::string> names = {"DNS:localhost", "IP:127.0.0.1", "IP:::1"};
  if (const std::string host = host_name(); !host.empty()) names.insert("DNS:" + host);
  ifaddrs* first = nullptr;
  getifaddrs(&first);
  const auto interfaces = owned(first, freeifaddrs);
  for (const ifaddrs* one = first; one != nullptr; one = one->ifa_next) {
    std::array<char, NI_MAXHOST> address{};
    if (one->ifa_addr != nullptr &&
        getnameinfo(one->ifa_addr, sizeof(sockaddr_in6), address.data(), address.size(), nullptr, 0,
                    NI_NUMERICHOST) == 0 &&
        std::string_view(address.data()).find('%') == std::string_view::npos)
      names.insert(std::string("IP:") + address.data());
  }
  return join({names.begin(), names.end()}, ",");
}

template <class Write>
void save_pem(const fs::path& file, mode_t mode, const Write& write) {
  const auto text = owned(BIO_new(BIO_s_mem()), BIO_free);
  require_done(text != nullptr && write(text.get()) == 1);
  char* first = nullptr;
  const long size = BIO_get_mem_data(text.get(), &first);
  StagedFile staged(file);
  fchmod(staged.descriptor().number(), mode);
  staged.append({first, static_cast<std::size_t>(size)});
  staged.finish();
  staged.publish_if_absent();  // Another process may have been quicker.
}

void make_key(const fs::path& file) {
  const auto key = owned(EVP_PKEY_Q_keygen(nullptr, nullptr, "EC", "P-256"), EVP_PKEY_free);
  require_done(key != nullptr);
  save_pem(file, S_IRUSR | S_IWUSR, [&](BIO* text) {
    return PEM_write_bio_PrivateKey(text, key.get(), nullptr, nullptr, 0, nullptr, nullptr);
  });
}

template <class Object>
Object* read_pem(const fs::path& file, Object* (*read)(BIO*, Object**, pem_password_cb*, void*),
                 const char* what) {
  const std::string pem = read_document(file);
  const auto text = owned(BIO_new_mem_buf(pem.data(), static_cast<int>(pem.size())), BIO_free);
  Object* object = read(text.get(), nullptr, nullptr, nullptr);
  if (object == nullptr)
    fail(ErrorCode::bad_input, "{} is not {} in PEM", quote(file.native()), what);
  return object;
}

void make_certificate(const fs::path& file, const fs::path& key_file) {
  const auto key =
      owned(read_pem(key_file, PEM_read_bio_PrivateKey, "a private key"), EVP_PKEY_free);
  const auto owner = owned(X509_new(), X509_free);
  X509* made = owner.get();
  require_done(made != nullptr);
  X509_set_version(made, X509_VERSION_3);
  ASN1_INTEGER_set(X509_get_serialNumber(made), time(nullptr));
  X509_time_adj_ex(X509_getm_notBefore(made), -1, 0, nullptr);  // Clocks differ.
  X509_time_adj_ex(X509_getm_notAfter(made), kValidDays, 0, nullptr);
  X509_NAME_add_entry_by_txt(X509_get_subject_name(made), "CN", MBSTRING_ASC,
                             reinterpret_cast<const unsigned char*>("inspan"), -1, -1, 0);
  X509_set_issuer_name(made, X509_get_subject_name(made));
  X509_set_pubkey(made, key.get());
  // No authority, so whoever trusts it trusts no other name.
  for (const auto& [kind, value] : {std::pair(NID_subject_alt_name, own_names()),
                                    {NID_basic_constraints, "critical,CA:FALSE"},
                                    {NID_ext_key_usage, "serverAuth"}}) {
    const auto extension =
        owned(X509V3_EXT_conf_nid(nullptr, nullptr, kind, value.c_str()), X509_EXTENSION_free);
    require_done(extension != nullptr && X509_add_ext(made, extension.get(), -1) == 1);
  }
  require_done(X509_sign(made, key.get(), EVP_sha256()) > 0);
  save_pem(file, S_IRUSR | S_IWUSR | S_IRGRP | S_IROTH,
           [&](BIO* text) { return PEM_write_bio_X509(text, made); });
}

}  // namespace

OwnCertificate::OwnCertificate(const fs::path& state)
    : certificate(state / "certificate.pem"), private_key(state / "private-key.pem") {
  if (!fs::exists(private_key)) make_key(private_key);
  if (!fs::exists(certificate)) make_certificate(certificate, private_key);
}

std::string pin_of(const fs::path& certificate) {
  const auto read = owned(read_pem(certificate, PEM_read_bio_X509, "a certificate"), X509_free);
  std::array<unsigned char, SHA256_DIGEST_LENGTH> hash{};
  require_done(ASN1_item_digest(ASN1_ITEM_rptr(X509_PUBKEY), EVP_sha256(),
                                X509_get_X509_PUBKEY(read.get()), hash.data(), nullptr) == 1);
  std::string pin = "sha256//";
  append_base64(pin, {reinterpret_cast<const char*>(hash.data()), hash.size()});
  return pin;
}

}  // namespace inspan
