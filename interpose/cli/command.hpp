// The command line of `devprint`, which `devprint-run` shares.
#pragma once

namespace devprint::cli {

// Takes main's arguments and carries out their subcommand. Throws if they are wrong.
int execute(int count, char** arguments);

}  // namespace devprint::cli
