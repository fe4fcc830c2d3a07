//! What each kind of grant allows, judged by what happens to the files.

use std::ffi::OsStr;
use std::fs;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::{MetadataExt, symlink};

use super::*;

#[tokio::test]
async fn metadata_changes_under_a_write_grant_and_nowhere_else() {
    for host in HOSTS {
        let root = tempfile::tempdir().unwrap();
        let (work, kept) = (root.path().join("work"), root.path().join("kept"));
        fs::create_dir(&work).unwrap();
        fs::write(&kept, "kept").unwrap();
        let state = || fs::metadata(&kept).map(|it| (it.mode(), it.len(), it.mtime())).unwrap();
        let before = state();
        let script = "echo text > file; chmod 751 file; touch -d @1000 file; chown $UID file
            ln -s ../kept link; touch -h -d @2000 link; tar cf all.tar file link; mkdir out
            tar xf all.tar -C out; chmod u+s file || true
            for target in ../kept link /proc/self/fd/3; do
                chmod 777 $target && exit 1; touch -d @3000 $target && exit 1
            done 3< ../kept; true";
        output(policy().write(&work).read(&kept).current_dir(&work), host, script).await;
        for file in ["file", "out/file"].map(|name| fs::metadata(work.join(name)).unwrap()) {
            assert_eq!((file.mode() & 0o7700, file.mtime()), (0o700, 1000), "{host:?}");
        }
        assert_eq!(fs::symlink_metadata(work.join("out/link")).unwrap().mtime(), 2000);
        assert_eq!(state(), before);
    }
}

#[tokio::test]
async fn a_file_handed_over_for_reading_cannot_be_changed() {
    for host in HOSTS {
        let file = tempfile::NamedTempFile::new().unwrap();
        fs::write(&file, "kept").unwrap();
        let proven = sandbox(policy(), host).stdin(fs::File::open(&file).unwrap()).prove().await;
        let script = "chmod 777 /proc/self/fd/0; echo lost > /dev/stdin; cat /dev/stdin";
        let ran = finish(proven.unwrap().spawn("sh", ["-c", script]).await.unwrap()).await;
        assert_eq!(ran.output, "kept");
        assert_eq!(fs::metadata(&file).unwrap().mode() & 0o777, 0o600);
    }
}

#[tokio::test]
async fn scratch_takes_files_but_no_link_and_no_program() {
    for host in HOSTS {
        let folder = tempfile::tempdir().unwrap();
        let script = "mkdir a; cp /bin/true a; mv a/true .; ./true || echo no program
            ln -s / link || echo no link";
        let policy = policy().current_dir(folder.path());
        let scratch = output(policy.clone().scratch(folder.path()), host, script).await;
        assert!(scratch.contains("no program") && scratch.contains("no link"), "{scratch}");
        assert_eq!(output(policy.write(folder.path()), host, "./true; ln -s / link").await, "");
    }
}

#[tokio::test]
async fn grants_work_through_links_odd_names_and_each_other() {
    for host in HOSTS {
        let root = tempfile::tempdir().unwrap();
        let real = root.path().join(OsStr::from_bytes(b"caf\xe9 \n"));
        fs::create_dir_all(real.join("inner/deep")).unwrap();
        symlink(&real, root.path().join("second")).unwrap();
        symlink("second", root.path().join("first")).unwrap();
        let first = root.path().join("first");
        let policy =
            policy().read(&first).write(first.join("inner")).read(first.join("inner/deep"));
        let script = "echo > first/inner/deep/made; echo > first/refused || ls first/";
        let listed = output(policy.current_dir(root.path()), host, script).await;
        assert!(listed.ends_with("\ninner\n"), "{listed}");
        assert!(real.join("inner/deep/made").exists());
    }
}

#[tokio::test]
async fn a_file_cannot_grow_past_the_limit() {
    for host in HOSTS {
        let folder = tempfile::tempdir().unwrap();
        let policy = policy().write(folder.path()).current_dir(folder.path()).max_file_size(1000);
        run(policy, host, "head -c 5000 /dev/zero > file").await;
        assert_eq!(fs::metadata(folder.path().join("file")).unwrap().len(), 1000);
    }
}
