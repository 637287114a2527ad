//! One file a tool.

mod get_file_content;
mod get_git_blame;
mod get_git_diff;
mod get_git_log;
mod list_directory;
mod search_code;

use throughline_core::tool::Offered;

use crate::project::Project;

pub fn all(project: &Project) -> Vec<Offered> {
    vec![
        Offered::listing(search_code::SearchCode(project.clone())),
        Offered::record(get_file_content::GetFileContent(project.clone())),
        Offered::listing(list_directory::ListDirectory(project.clone())),
        Offered::listing(get_git_diff::GetGitDiff(project.clone())),
        Offered::listing(get_git_blame::GetGitBlame(project.clone())),
        Offered::listing(get_git_log::GetGitLog(project.clone())),
    ]
}
