//! The programs that only read.

use super::listed;

/// They change no file, whatever their arguments.
const READERS: &str = "ls cat grep rg echo head tail wc printf test [ [[ diff egrep fgrep zgrep ag ack cmp comm \
    less more bat nl tac rev cut paste join tr fold fmt column expand od hexdump strings file stat du df tree eza exa \
    lsd basename dirname realpath readlink pwd which whereis type whoami id groups uname hostname date cal uptime \
    printenv locale nproc free ps pgrep top lsof ss netstat jq cksum md5sum md5 sha1sum sha256sum sha512sum shasum \
    b2sum base64 zcat bzcat xzcat zipinfo seq expr bc sleep yes true false : tput clear man help info tty getconf \
    lscpu lsblk vmstat dig nslookup host ping nm objdump readelf ldd otool cloc tokei scc delta colordiff pbpaste \
    journalctl dmesg who w last arch sw_vers lsb_release nvidia-smi pg_isready";

/// Whether a program, by its name alone, only reads.
pub fn only_reads(program: &str) -> bool {
    listed(READERS, program)
}
