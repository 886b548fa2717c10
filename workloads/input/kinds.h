#pragma once

#include <string_view>

// What marks each kind of file, so that a command that is given the wrong kind can name the right command.
namespace convwatch::input {

bool is_find_db_record(std::string_view line);
bool is_run_document(std::string_view text);

// A line of ONEDNN_VERBOSE, under any of the library's three names.
bool is_onednn_record(std::string_view line);

// A word that begins like benchdnn's "mb8ic64ih56oc64kh3", well formed or not.
bool is_descriptor(std::string_view word);

// A line with a descriptor, or with one of the options that only benchdnn has.
bool is_benchdnn_line(std::string_view line);

}  // namespace convwatch::input
