<app_init_data>
<app_name>search</app_name>
<project_preferences><app_name>other</app_name></project_preferences>
<authenticator>0123456789abcdef</authenticator>
<project_dir>/var/lib/boinc/projects/example.org_science/</project_dir>
<rsc_fpops_est>1.75e13</rsc_fpops_est>
<rsc_fpops_bound>350000000000000.000000</rsc_fpops_bound>
</app_init_data>
