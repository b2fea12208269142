export async function dashboards(): Promise<void> {}
