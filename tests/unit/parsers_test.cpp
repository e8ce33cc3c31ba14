#include "collect/privacy/secrets.hpp"
#include "fuzz/targets.hpp"
#include "support.hpp"

namespace envpack {
namespace {

TEST(Shebang, Forms) {
  const std::vector<std::pair<std::string, Strings>> cases{
      {"#!/e/bin/python\n", {"/e/bin/python"}},
      {"#! /e/bin/python -E -s\r\n", {"/e/bin/python", "-E -s"}},
      {"#!/a b/bin/python -O\n", {"/a b/bin/python", "-O"}},
      {"#!/usr/bin/env -S python3 -u\n", {"python3", "-u"}},
      {"#!/bin/sh\n'''exec' '/it'\\''s/python' \"$0\" \"$@\"\n' '''\n", {"/it's/python"}},
      {"#!/bin/sh\n'''exec' \"/e f/python\" -I \"$0\" \"$@\" #'''\n", {"/e f/python", "-I"}},
  };
  for (const auto& [text, expected] : cases) {
    auto shebang = parse_shebang(text + "body\n", {"/a b"}).value();
    shebang.arguments.insert(shebang.arguments.begin(), shebang.program);
    EXPECT_EQ(shebang.arguments, expected);
    EXPECT_EQ(shebang.length, text.size());
  }
  EXPECT_FALSE(parse_shebang("#!\n/bin/sh\n"));
}

TEST(Credentials, OnlyTheSecretGoes) {
  const std::vector<std::pair<std::string, std::string>> cases{
      {"https://me:p@ss,w'd@h/a", "https://h/a"},
      {"'https://TOKEN@h', 'https://h/a@b'", "'https://h', 'https://h/a@b'"},
      {"https://h/conda/t/TOKEN/channel", "https://h/conda/channel"},
      {"abfss://data@account/p postgresql://me:pw@h/db?sslkey=k",
       "abfss://data@account/p postgresql://me@h/db?sslkey=k"},
      {"https://h/a.whl?X-Amz-Signature=S&b=1#sha256=0", "https://h/a.whl?b=1#sha256=0"},
      {"https://example.com/t/toml/?design=2&author=me",
       "https://example.com/t/toml/?design=2&author=me"},
      {"postgresql://h/x?user=u&password=p&ssl=1", "postgresql://h/x?user=u&ssl=1"},
      {"jdbc:sqlserver://h:1;password=p;user=u", "jdbc:sqlserver://h:1;user=u"},
      {"HTTPS://TOKEN@h s3a://ID:a/b+c@bucket redis://:p@h", "HTTPS://h s3a://ID@bucket redis://h"},
      {"https://${USER}:${TOKEN}@h:8080/a@b", "https://${USER}:${TOKEN}@h:8080/a@b"},
      {"https://a/x,https://me:p@b/y", "https://a/x,https://b/y"},
      {"git+ssh://git@h/a.git@v1 file:///t/x/y", "git+ssh://git@h/a.git@v1 file:///t/x/y"},
  };
  for (const auto& [text, expected] : cases) EXPECT_EQ(without_url_credentials(text), expected);
}

TEST(Credentials, Settings) {
  EXPECT_EQ(without_setting_credentials(
                "\xef\xbb\xbfPassword = a\r\nProxy = u:p@h:1\r\ntimeout = 5", false),
            "\xef\xbb\xbfProxy = h:1\r\ntimeout = 5");
  EXPECT_EQ(without_setting_credentials("proxy_servers:\n  http: u:p@h:1\ntoken: abc\n", true),
            "proxy_servers:\n  http: h:1\n");
}

TEST(Secrets, Names) {
  for (const auto* name :
       {"HF_TOKEN", "PGPASSWORD", "AWS_ACCESS_KEY_ID", "apiKey", "MYSQL_PWD", "DB_PASS"})
    EXPECT_TRUE(is_secret_name(name)) << name;
  for (const auto* name :
       {"MAX_TOKENS", "TOKENIZERS_PARALLELISM", "TOKEN_FILE", "SORT_KEY", "AUTHOR", "PWD"})
    EXPECT_FALSE(is_secret_name(name)) << name;
  EXPECT_FALSE(is_secret("HF_HUB_DISABLE_IMPLICIT_TOKEN", "1"));
  EXPECT_TRUE(holds_private_key("{\"k\": \"-----BEGIN PRIVATE KEY-----\\nMII\"}"));
  EXPECT_FALSE(holds_private_key(
      "Keys start with '-----BEGIN PRIVATE KEY-----'.\n-----BEGIN CERTIFICATE-----\n"));
}

// What the fuzzer starts from, damaged at random: the quick relative of tests/fuzz/run.
TEST(Parsers, SurviveDamage) {
  const std::map<std::string, std::string> seeds{
      {"elf", read_file("/bin/true")},
      {"shebang", "#!/bin/sh\n'''exec' \"/a b/python\" \"$0\" \"$@\"\n' '''\n"},
      {"pyvenv_cfg", "home = /usr/bin\r\n"},
      {"deflate", std::string("KLJNIMK\xcf\xc8\x04\0", 11)},
      {"index", std::string(3000, '\x01')},
      {"manifest", write_manifest({{"venv", {"/e"}},
                                   {{"a", FixupKind::padded, 255, {{1, 0}}}},
                                   {{.path = "a", .size = 9}}})},
  };
  Random random(1);
  for (const auto& [target, seed] : seeds) {
    for (int round = 0; round < 300; ++round) {
      auto bytes = seed;
      bytes[random.below(std::min<std::size_t>(bytes.size(), 1000))] =
          static_cast<char>(random.below(256));
      EXPECT_NO_THROW(fuzz::run(target, bytes)) << target << ' ' << round;
    }
  }
}

}  // namespace
}  // namespace envpack
