//! One file a tool.

mod check_edits;
mod check_security;
mod find_references;
mod find_table_usage;
mod get_file_content;
mod get_file_outline;
mod get_git_blame;
mod get_git_diff;
mod get_git_log;
mod get_symbol;
mod get_vue_component;
mod get_vue_dependencies;
mod list_directory;
mod list_rules;
mod review_code;
mod run_static_analysis;
mod search_code;
mod search_logs;
mod trace_endpoint;

use std::sync::Arc;

use throughline_core::tool::Offered;

use crate::audit::Auditor;

use crate::project::Project;

pub fn all(project: &Project, auditor: &Arc<Auditor>) -> Vec<Offered> {
    let mut tools = vec![
        Offered::listing(search_code::SearchCode(project.clone())),
        Offered::record(get_file_content::GetFileContent(project.clone())),
        Offered::listing(list_directory::ListDirectory(project.clone())),
        Offered::listing(get_file_outline::GetFileOutline(project.clone())),
        Offered::listing(get_symbol::GetSymbol(project.clone())),
        Offered::listing(find_references::FindReferences(auditor.clone())),
        Offered::listing(trace_endpoint::TraceEndpoint(auditor.clone())),
        Offered::listing(find_table_usage::FindTableUsage(auditor.clone())),
        Offered::record(get_vue_component::GetVueComponent(project.clone())),
        Offered::record(get_vue_dependencies::GetVueDependencies(project.clone())),
        Offered::listing(run_static_analysis::RunStaticAnalysis(auditor.clone())),
        Offered::record(review_code::ReviewCode(auditor.clone())),
        Offered::listing(check_security::CheckSecurity(auditor.clone())),
        Offered::record(check_edits::CheckEdits(auditor.clone())),
        Offered::listing(list_rules::ListRules(auditor.clone())),
        Offered::listing(get_git_diff::GetGitDiff(project.clone())),
        Offered::listing(get_git_blame::GetGitBlame(project.clone())),
        Offered::listing(get_git_log::GetGitLog(project.clone())),
    ];
    tools.extend((!project.logs.is_empty()).then(|| Offered::listing(search_logs::SearchLogs(auditor.clone()))));
    tools
}
