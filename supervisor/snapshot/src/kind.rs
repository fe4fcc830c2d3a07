//! What a file is, by its name, its mode and its first bytes.

use std::fmt;

use bstr::ByteSlice;
use file_format::{FileFormat, Kind as Family};
use serde::{Deserialize, Serialize};

use crate::redact::listed;
use crate::text::is_stray_control;
use crate::{Mode, RepoPath};

/// The extensions of text that something runs.
const PROGRAMS: &str = "\
    asm awk bash bat c cc cjs clj cmake cmd coffee cpp cs cts cxx dart el erb erl ex exs fish fs go \
    gradle groovy h hcl hpp hs htm html java jl js jsp jsx ksh kt kts lua m m4 mjs mk ml mm mts nim \
    nix php phtml pl pm ps1 psm1 py r rake rb rs scala sh sol sql svelte swift tcl tf ts tsx vb \
    vbs vue zig zsh";

/// The extensions of other files that are always text.
const DOCUMENTS: &str = "cfg conf css ini json lock md properties svg toml xml yaml yml";

/// Files that something runs, by whole name.
const PROGRAM_NAMES: &str = "makefile gnumakefile dockerfile containerfile rakefile gemfile";

/// The extensions of programs, libraries, bytecode and packages.
const COMPILED: &str = "\
    a aab aar apk appimage asar bc beam class com crate crx deb dex dll docm dylib ear efi egg elc \
    elf exe gem ipa jar jmod jsc ko lib luac msi node nupkg o phar pickle pkl pptm pyc pyd pyo pyz \
    rlib rpm scpt scr so sys tbz2 tgz txz vsix war wasm whl xlsm xpi";

/// The extensions of images, fonts, sound, video and PDF.
const MEDIA: &str = "\
    ai apng avif bmp cur dds exr gif hdr heic heif icns ico jfif jp2 jpeg jpg jxl ktx ktx2 png psd \
    qoi tif tiff webp xcf eot otf ttc ttf woff woff2 aac aif aiff au flac m4a mid midi mp3 oga ogg \
    opus wav wma 3gp avi flv m4v mkv mov mp4 mpeg mpg ogv webm wmv pdf";

/// PDF, and the containers of sound and video that have no family of their own.
const OTHER_MEDIA: [FileFormat; 6] = [
    FileFormat::PortableDocumentFormat,
    FileFormat::AdvancedSystemsFormat,
    FileFormat::ExtensibleBinaryMetaLanguage,
    FileFormat::Id3v2,
    FileFormat::Mpeg4Part14,
    FileFormat::OggMultiplexedMedia,
];

/// What a file is that is not text, the most harmless first. It displays as a short phrase.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Binary {
    /// An image, font, sound, video or PDF, by both content and name, and not executable.
    Media,
    /// Nothing that is known to run.
    Other,
    /// A program, a library, bytecode, an archive of code, or anything executable.
    Runnable,
}

impl Binary {
    /// Tells the kind. `start` is the whole file, or as much of a large one as was read.
    pub fn of(path: &RepoPath, mode: Mode, start: &[u8], is_whole: bool) -> Self {
        let format = FileFormat::from_bytes(start);
        let may_hold_code = match format {
            FileFormat::Zip => !is_whole || names_in_zip(start).any(|name| runs_by_name(&name)),
            // Other archives are not opened.
            _ => matches!(format.kind(), Family::Executable | Family::Package | Family::Archive),
        };
        if mode == Mode::Executable || runs_by_name(path) || is_code(path, mode, start) {
            Self::Runnable
        } else if is_media(path, start) {
            Self::Media
        } else if may_hold_code {
            Self::Runnable
        } else {
            Self::Other
        }
    }
}

impl fmt::Display for Binary {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.pad(match self {
            Self::Media => "an image, font, sound, video or PDF",
            Self::Other => "binary",
            Self::Runnable => "binary, and can run",
        })
    }
}

/// Whether both its name and its content say that it is media.
pub(crate) fn is_media(path: &RepoPath, start: &[u8]) -> bool {
    if !has_media_name(path) {
        return false;
    }
    let format = FileFormat::from_bytes(start);
    let family = format.kind();
    let is_shown = matches!(family, Family::Image | Family::Font | Family::Audio | Family::Video);
    // PostScript is a program.
    (is_shown && format != FileFormat::EncapsulatedPostscript) || OTHER_MEDIA.contains(&format)
}

pub(crate) fn has_media_name(path: &RepoPath) -> bool {
    has_extension(path, MEDIA)
}

/// Whether a file with this name and this start ought to be text.
pub(crate) fn is_code(path: &RepoPath, mode: Mode, start: &[u8]) -> bool {
    let may_be_script = mode == Mode::Executable || extension(path).is_none();
    let is_text = |line: &[u8]| !line.iter().any(|&byte| byte == 0 || is_stray_control(byte));
    is_program(path, start)
        || has_extension(path, DOCUMENTS)
        || (may_be_script && start.split_once_str("\n").is_some_and(|(line, _)| is_text(line)))
}

/// Whether its name or its first line says that something runs it as text.
pub(crate) fn is_program(path: &RepoPath, start: &[u8]) -> bool {
    start.starts_with(b"#!")
        || listed(PROGRAM_NAMES, path.split().1)
        || has_extension(path, PROGRAMS)
}

fn runs_by_name(path: &RepoPath) -> bool {
    is_program(path, b"") || has_extension(path, COMPILED) || path.split().1.contains_str(".tar.")
}

/// The names in an archive's index, which is where unpackers take them from.
fn names_in_zip(zip: &[u8]) -> impl Iterator<Item = RepoPath> {
    zip.find_iter(b"PK\x01\x02").filter_map(|at| {
        let length = u16::from_le_bytes(*zip.get(at + 28..)?.first_chunk()?);
        let name = zip.get(at + 46..)?.get(..length.into())?;
        // Only its end matters, and a crafted index can hold a million long ones.
        Some(RepoPath::new(&name[name.len().saturating_sub(32)..]))
    })
}

fn has_extension(path: &RepoPath, list: &str) -> bool {
    extension(path).is_some_and(|extension| listed(list, extension))
}

fn extension(path: &RepoPath) -> Option<&[u8]> {
    let (stem, extension) = path.split().1.rsplit_once_str(".")?;
    (!stem.is_empty()).then_some(extension)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_zip_that_is_cut_short_anywhere_is_read_as_far_as_it_goes() {
        let zip = [&b"PK\x03\x04PK\x01\x02"[..], &[0; 24], &[4, 0], &[0; 16], b"a.py"].concat();
        let kind = |length| Binary::of(&RepoPath::new("a.zip"), Mode::File, &zip[..length], true);
        assert_eq!(kind(zip.len()), Binary::Runnable);
        assert!((0..zip.len()).all(|length| kind(length) == Binary::Other));
    }
}
