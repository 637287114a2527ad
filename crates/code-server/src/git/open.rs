//! Opening the repository that really is the root's, or saying by name why that cannot be done.

use std::path::Path;
use std::sync::Once;

use anyhow::{Context, Result, anyhow, bail, ensure};
use git2::{ErrorCode, Repository, RepositoryOpenFlags};
use throughline_core::files::Checkout;

/// Extensions that libgit2 does not know, and that do not change how objects or refs are read.
const HARMLESS_EXTENSIONS: [&str; 3] = ["partialclone", "preciousobjects", "relativeworktrees"];

/// The repository whose work tree holds `folder`.
pub(super) fn open(folder: &Path) -> Result<(Checkout, Repository)> {
    configure_libgit2();
    let checkout = Checkout::around(folder).context(
        "the root is not in a git repository, so there is no history. If it holds repositories, give a `path` in one",
    )?;
    let unreadable = if checkout.uses_sha256() {
        Some("uses SHA-256 object ids")
    } else {
        checkout
            .setting("refstorage")
            .is_some_and(|format| format == "reftable")
            .then_some("keeps its refs in a reftable")
    };
    if let Some(cause) = unreadable {
        bail!(
            "this repository {cause}, which libgit2 cannot read. Use git itself for its history; search_code and get_file_content still work"
        );
    }
    let no_ceilings: [&Path; 0] = [];
    let repository = Repository::open_ext(&checkout.top, RepositoryOpenFlags::NO_SEARCH, no_ceilings).map_err(|error| match error.code() {
        ErrorCode::Owner => anyhow!(
            "the repository belongs to another user. If you trust it, run: git config --global --add safe.directory {}",
            checkout.top.display()
        ),
        _ => anyhow!("the git repository cannot be opened: {}", error.message()),
    })?;
    ensure!(
        owns_work_tree(&checkout, &repository),
        "this project's .git leads to a repository that does not name this folder as its work tree, so it is not read. \
         For a moved linked work tree run `git worktree repair`; for a separate git folder set core.worktree"
    );
    Ok((checkout, repository))
}

/// A `.git` that came with the project can point at any repository on this machine. One outside the
/// work tree counts only where it points back.
fn owns_work_tree(checkout: &Checkout, repository: &Repository) -> bool {
    let Checkout { top, git_dir, common_dir } = checkout;
    let is = |path: &Path, expected: &Path| path.canonicalize().is_ok_and(|real| real == expected);
    if !repository.workdir().is_some_and(|work_tree| is(work_tree, top)) {
        return false;
    }
    if common_dir.starts_with(top) {
        let stays_inside = |part| common_dir.join(part).canonicalize().map_or(true, |real| real.starts_with(top));
        return ["objects", "objects/pack", "refs", "packed-refs"].into_iter().all(stays_inside);
    }
    if git_dir == common_dir {
        return checkout.setting("worktree").is_some();
    }
    let back_link = Checkout::read_metadata(git_dir, "gitdir");
    git_dir.starts_with(common_dir) && back_link.is_some_and(|link| is(&git_dir.join(link.trim()), &top.join(".git")))
}

fn configure_libgit2() {
    static ONCE: Once = Once::new();
    ONCE.call_once(|| {
        // Git does not hash each object again as it reads it, either.
        git2::opts::strict_hash_verification(false);
        // A walk meets each object about once, so the cache would only cost time and memory.
        git2::opts::enable_caching(false);
        // SAFETY: this changes libgit2's global state, which no other thread uses until `ONCE` is done.
        #[expect(unsafe_code)]
        let _ = unsafe { git2::opts::set_extensions(&HARMLESS_EXTENSIONS) };
    });
}
